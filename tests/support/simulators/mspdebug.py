"""mspdebug's simulator: the classic CPU, with a 16-bit multiplier of its own. Its cycle counts are off."""

import re
import subprocess
import tempfile
from pathlib import Path

from fieldgen_verify.isa.msp430.operands import SP, SR, STATUS, write_register

from support.simulators.base import Simulator
from support.tools import require_tool


class Mspdebug(Simulator):
    def simulate(self, single_step):
        ram, low = self.program.ram, 0x200
        registers = {0: self.pc, SR: self.read_status(STATUS), **{n: self.r[n] for n in (SP, *range(4, 16))}}
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "before").write_bytes(self.flat_memory()[low:0x10000])
            commands = [
                "simio add hwmult multiplier",
                f"load_raw before {low}",
                *(f"set {number} {value}" for number, value in registers.items()),
                *(["step"] if single_step else [f"setbreak {self.exit}", "run"]),
                f"save_raw {ram.start} {len(ram)} after",
            ]
            command = [require_tool("mspdebug"), "-n", "sim", *commands]
            log = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True, timeout=300)
            self.memory.data[ram.start : ram.stop] = (folder / "after").read_bytes()
        found = {name: int(value, 16) for name, value in re.findall(r"\( *(\w+): (\w+)\)", log.stdout)}
        self.pc = found["PC"]
        for number, name in {SP: "SP", SR: "SR", **{n: f"R{n}" for n in range(4, 16)}}.items():
            write_register(self, number, found[name])
