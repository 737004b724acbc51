from fieldgen_verify.execute.machine import Machine
from fieldgen_verify.execute.memory import ByteMemory


class Simulator(Machine):
    """Subclasses define `simulate(single_step)`."""

    def __init__(self, program, unknown):
        super().__init__(program, unknown)
        self.memory = ByteMemory(program.ram)

    def step(self):
        self.simulate(single_step=True)

    def run(self):
        self.simulate(single_step=False)

    def flat_memory(self):
        """Code and RAM in one 20-bit space, as on the MSP430X."""
        memory = self.memory.data.ljust(1 << 20, b"\0")
        for start, data in self.program.image.sections.items():
            memory[start : start + len(data)] = data
        return memory
