"""Making mutants of one generated file, and judging each with execution switched off."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random

from fieldgen_verify.checker import Checker, is_program
from fieldgen_verify.execute.symbolic import trace
from fieldgen_verify.execute.translated import TranslatedMachine
from fieldgen_verify.manifest import Manifest, Routine
from fieldgen_verify.program import Program
from fieldgen_verify.proof.graph import Graph
from fieldgen_verify.report import Finding
from fieldgen_verify.safety.function import check_safety
from fieldgen_verify.testing.cases import cases
from fieldgen_verify.testing.stored import call_stored
from fieldgen_verify.testing.trials import first_mismatch

import fieldgen
from tools.mutation.edits import EDITS, patched
from tools.mutation.traps import with_trap

TRAP = "one input in 2^32"
KINDS = (*EDITS, TRAP)

UNSAFE, UNPROVED = "rejected by the safety checks", "rejected by the proof"
# Why an accepted mutant is still right.
SAME_FLOW = "accepted: its outputs are the same expressions"
SAME_BYTES = "accepted: it stores the same bytes"
SAME_VALUE = "accepted: it stores another form of the same value"
ESCAPED = "ACCEPTED, BUT WRONG"
OUTCOMES = (UNSAFE, UNPROVED, SAME_FLOW, SAME_BYTES, SAME_VALUE, ESCAPED)

# How many inputs an accepted mutant is tried on.
LEAF_RUNS, PROGRAM_RUNS = 200, 3


@dataclass(frozen=True)
class Subject:
    """`options.functions` are mutated in turn, or else the private `kernels` if any are named."""

    spec: str
    target: str
    options: fieldgen.Options
    kernels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Verdict:
    function: str
    kind: str
    change: str
    outcome: str


class Campaign:
    def __init__(self, subject: Subject, seed: int) -> None:
        self.random = Random(f"{seed} {subject.spec} {subject.target} {subject.options.reduction}")
        output = fieldgen.generate(subject.spec, subject.target, subject.options, verify=False)
        self.assembly, self.manifest = output.assembly, Manifest.read(output.manifest)
        self.original = self._assemble(self.assembly)
        # A function made of calls is mutated outside its kernels, so their proofs need no repeating.
        kernels, functions = self.manifest.kernel_routines, self.manifest.public_routines
        self.kernels = {kernel: Finding(kernel.symbol, "proved") for kernel in kernels.values()}
        self.routines = [kernels[name] for name in subject.kernels]
        self.routines = self.routines or [functions[name] for name in subject.options.functions]
        for routine in self.routines:
            # Rejecting a mutant would show nothing if the original were rejected too.
            assert not self._rejection(self.original, routine), f"{routine.label} of {subject} is not proved"
        self.places = {routine: self._places(routine) for routine in self.routines}

    def verdicts(self, count: int) -> Iterator[Verdict]:
        seen: set[tuple[Routine, str]] = set()
        kinds = cycle(KINDS)
        while len(seen) < count:
            kind, routine = next(kinds), self.random.choice(self.routines)
            made = self._trap(routine) if kind == TRAP else self._edit(routine, kind)
            if made is not None and (routine, made[0]) not in seen:
                change, mutant = made
                seen.add((routine, change))
                outcome = self._rejection(mutant, routine) or self._explain(mutant, routine, kind)
                yield Verdict(routine.name, kind, change, outcome)

    def _assemble(self, assembly: str) -> Program:
        return Program.assemble(assembly, self.manifest.target_description, self.manifest.options)

    def _executed(self, routine: Routine) -> set[int]:
        fresh = patched(self.original, self.original.address(routine.symbol), [])
        check_safety(fresh, routine.symbol, routine.contract, public=routine.public, cycle_limit=1 << 26)
        self.original.decoded.update(fresh.decoded)
        return set(fresh.decoded)

    def _places(self, routine: Routine) -> list[int]:
        skipped = map(self._executed, self.kernels) if is_program(routine) else ()
        return sorted(self._executed(routine).difference(*skipped))

    def _edit(self, routine: Routine, kind: str) -> tuple[str, Program] | None:
        for address in self.random.sample(self.places[routine], len(self.places[routine])):
            if words := EDITS[kind](self.original, self.original.fetch(address), self.random):
                line = self.original.image.line(address) or 0
                text = " ".join(self.assembly.split("\n")[line - 1].split())
                change = f"line {line}, `{text}`, becomes {' '.join(f'{word:04x}' for word in words)}"
                return change, patched(self.original, address, words)
        return None

    def _trap(self, routine: Routine) -> tuple[str, Program] | None:
        kinds = [each.kind for each in routine.contract.parameters]
        if kinds[:2] != ["element", "element"] or routine.contract.returns_int:
            return None
        trigger = self.random.getrandbits(32)
        text = with_trap(
            self.assembly, self.original.target.family, routine.symbol, trigger.to_bytes(4, "little")
        )
        return f"wrong when a's low 32 bits are {trigger:#x}", self._assemble(text)

    def _rejection(self, program: Program, routine: Routine) -> str | None:
        checker = Checker(program, self.manifest, self.assembly, execute=False)
        finding = checker.check([routine], self.kernels)[routine]
        if finding.assurance in ("proved", "composed"):
            return None
        return UNSAFE if finding.cycles is None else UNPROVED

    def _explain(self, mutant: Program, routine: Routine, kind: str) -> str:
        runs = PROGRAM_RUNS if is_program(routine) else LEAF_RUNS
        if kind == TRAP or first_mismatch(mutant, self.manifest, routine, runs, TranslatedMachine):
            return ESCAPED
        if not is_program(routine) and self._has_same_flow(mutant, routine):
            return SAME_FLOW
        for inputs in islice(cases(self.manifest, routine), runs):
            old, new = (
                call_stored(p, routine, inputs, {}, TranslatedMachine)[0] for p in (self.original, mutant)
            )
            if old != new:
                return SAME_VALUE
        return SAME_BYTES

    def _has_same_flow(self, mutant: Program, routine: Routine) -> bool:
        """A graph makes each distinct expression once, so equal expressions are the same node."""
        graph, field, contract = Graph(), self.manifest.field, routine.contract
        inputs = {
            each.name: [graph.input(bits) for _ in range(each.bits(field) // bits)]
            for each in contract.parameters
            if each.access != "out" and (bits := each.cell_bits(field))
        }
        old, new = (
            trace(program, routine.symbol, routine.public, contract, field, graph, inputs, {})
            for program in (self.original, mutant)
        )
        return old == new
