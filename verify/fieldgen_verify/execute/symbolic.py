"""Execution over a data-flow graph, for the prover."""

from fieldgen_verify.execute.machine import Machine
from fieldgen_verify.program import Program
from fieldgen_verify.proof.graph import Graph


class SymbolicMachine(Machine):
    """Registers and flags that the caller does not set are fresh inputs of the graph."""

    def __init__(self, program: Program, graph: Graph) -> None:
        super().__init__(program, graph.input)
        self.graph = graph

    def step(self) -> None:
        self.graph.address = self.pc
        super().step()
