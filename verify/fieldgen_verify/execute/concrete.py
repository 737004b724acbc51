"""Calling a function on numbers."""

from dataclasses import dataclass
from random import Random

from fieldgen_verify.execute.machine import EXIT, Machine
from fieldgen_verify.program import Program


@dataclass(frozen=True)
class Result:
    """`returned` is the C int in the result register, whether or not the function sets it."""

    returned: int
    cycles: int
    stack_bytes: int


def call(program: Program, symbol: str, *arguments: bytearray | bytes | int, public: bool = True) -> Result:
    machine = Machine(program, Random(0).getrandbits)
    places = {id(a): machine.allocate(len(a)) for a in arguments if not isinstance(a, int)}
    for argument in arguments:
        if not isinstance(argument, int):
            machine.write(places[id(argument)], argument, 1)
    machine.enter(symbol, [a if isinstance(a, int) else places[id(a)] for a in arguments], public)
    entry = lowest = machine.r[program.family.sp]
    while machine.pc != EXIT:
        machine.step()
        lowest = min(lowest, machine.r[program.family.sp])
    for argument in arguments:
        if isinstance(argument, bytearray):
            argument[:] = machine.read(places[id(argument)], len(argument), 1)
    return Result(machine.returned, machine.cycles, entry - lowest)
