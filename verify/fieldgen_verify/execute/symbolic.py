"""Execution over a data-flow graph, for the prover.

Pointers are plain numbers here. The safety checks show that no other placement would behave differently.
"""

from collections.abc import Mapping, Sequence

from fieldgen_verify.execute.machine import Machine
from fieldgen_verify.isa.flags import Word
from fieldgen_verify.program import Program
from fieldgen_verify.proof.contracts import RETURN, Contract, Field
from fieldgen_verify.proof.graph import Graph, Value

Cells = Mapping[str, Sequence[Value]]


class SymbolicMachine(Machine):
    """Registers and flags that the caller does not set are fresh inputs of the graph."""

    def __init__(self, program: Program, graph: Graph) -> None:
        super().__init__(program, graph.input)
        self.graph = graph

    def step(self) -> None:
        self.graph.address = self.pc
        super().step()


def trace(
    program: Program,
    symbol: str,
    public: bool,
    contract: Contract,
    field: Field,
    graph: Graph,
    inputs: Cells,
    aliases: Mapping[str, str],
) -> Cells:
    """The cells of a function's outputs, from those of its inputs. A C int's cells are its registers."""
    machine = SymbolicMachine(program, graph)
    places: dict[str, Word] = {}
    for each in contract.parameters:
        if each.is_pointer:
            shared = places.get(aliases.get(each.name, ""))
            places[each.name] = shared or machine.allocate(each.size, in_flash=each.kind == "table")
            machine.write(places[each.name], inputs.get(each.name, ()), each.cell_bits(field) // 8)
    machine.enter(symbol, [places.get(each.name, 0) for each in contract.parameters], public)
    registers = program.family.arguments
    for each, register in zip(contract.parameters, registers, strict=False):
        if not each.is_pointer:
            machine.r.update(enumerate(inputs[each.name], register))
    machine.run()
    outputs = {}
    for each in contract.parameters:
        if each.access != "in":
            size = each.cell_bits(field) // 8
            outputs[each.name] = machine.read(places[each.name], each.size // size, size)
    if contract.returns_int:
        outputs[RETURN] = [machine.r[registers[0] + i] for i in range(field.int_bits // field.word_bits)]
    return outputs
