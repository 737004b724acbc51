"""From a spec, a target and options to the routines of one file that fits the device."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace

from fieldgen.errors import InputError
from fieldgen.listing import Listing, Module
from fieldgen.plan.choices import Decisions
from fieldgen.plan.compiler import Compiler
from fieldgen.plan.library import Library
from fieldgen.plan.planner import Planner
from fieldgen.plan.schedules import Schedule, shipped_schedules
from fieldgen.plan.space import Space
from fieldgen.programs.functions import add_programs
from fieldgen.programs.toolbox import BUDGETS
from fieldgen.schedule.registers import OutOfRegistersError
from fieldgen.selection.families import backend_for
from fieldgen.spec.options import Options
from fieldgen.spec.request import Request
from fieldgen.spec.spec import Spec
from fieldgen.spec.target import Target

# How much code size counts against cycles, in the order that they are tried until the file fits.
THRIFTS = {"speed": (0.04, 0.3, 0.6, 4.0), "size": (0.6, 4.0)}


@dataclass(frozen=True)
class Build:
    module: Module
    # With the tunings that were used.
    decisions: Decisions
    library: Library


def build_module(
    spec: Spec,
    target: Target,
    options: Options,
    progress: Callable[[str], None] = lambda _: None,
    schedule: Schedule | None = None,
) -> Module:
    builder = ModuleBuilder(Request(spec, target, options))
    return (builder.scheduled(schedule) if schedule else builder.planned(progress)).module


class ModuleBuilder:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.prime = request.spec.prime
        self.compiler = Compiler(backend_for(request.target, replace(request.options, prefix=request.prefix)))
        self.space = Space(self.prime, self.compiler.backend)
        self.planner = Planner(self.space, self.compiler)

    def planned(self, progress: Callable[[str], None] = lambda _: None) -> Build:
        """With a shipped schedule if there is one, and else with the planner's choices."""
        return self._first_fit(self._attempts(progress), "even with the most sharing")

    def scheduled(self, schedule: Schedule) -> Build:
        """The request must be one that the schedule was applied to."""
        decisions = schedule.decisions()
        if reason := next(self.space.objections(decisions.choices), None):
            raise InputError(f"the schedule does not fit: {reason}")
        try:
            build = self.decided(decisions)
        except OutOfRegistersError as error:
            raise InputError("the schedule does not fit: it needs more registers than there are") from error
        document = schedule.model_dump(mode="json", exclude_none=True, exclude={"description", "origin"})
        return replace(build, module=replace(build.module, schedule=document))

    def decided(self, decisions: Decisions) -> Build:
        """Only the programs and their tables shrink to fit."""
        attempts = ((decisions, shrink) for shrink in range(len(BUDGETS)))
        return self._first_fit(attempts, "the schedule does not fit: even with the smallest tables")

    def assembled(self, decisions: Decisions, shrink: int = 0) -> Build:
        """Whether or not it fits the device."""
        options = self.compiler.backend.options
        library = Library(self.prime, self.compiler, decisions)
        methods = add_programs(library, self.request.spec, options, shrink)
        public = [library.symbol(name, "public") for name in methods]
        for name in library.public_kernels:
            if name in options.functions or not options.functions:
                public.append(library.publish(name, library.listing.linked(public)))
        reduction, choices = library.field.reduction, asdict(decisions.choices) | methods
        listing = library.listing.only(public)
        module = Module(listing, reduction.length, reduction.factor, reduction.bound, choices)
        return Build(module, Decisions(decisions.choices, library.tunings), library)

    def _attempts(self, progress: Callable[[str], None]) -> Iterator[tuple[Decisions, int]]:
        thrifts = THRIFTS[self.request.options.optimize]
        for level, thrift in enumerate(thrifts):
            decisions = self._shipped(thrift)
            if decisions is None:
                progress("choosing the multiplier and the reduction")
                decisions = Decisions(self.planner.choose(thrift))
            progress("scheduling the functions")
            yield decisions, len(BUDGETS) - 1 if thrift == thrifts[-1] else level

    def _shipped(self, thrift: float) -> Decisions | None:
        for schedule in shipped_schedules():
            decisions = schedule.decisions(tentative=True)
            if (
                THRIFTS[schedule.optimize][0] == thrift
                and schedule.reserve == self.request.options.reserve
                and not any(schedule.misfits(self.request))
                and not any(self.space.objections(decisions.choices))
            ):
                return decisions
        return None

    def _first_fit(self, attempts: Iterator[tuple[Decisions, int]], failure: str) -> Build:
        problems: list[str] = []
        for decisions, shrink in attempts:
            build = self.assembled(decisions, shrink)
            if problem := _misfit(build.module.listing, self.request.target):
                problems.append(problem)
                continue
            notes = [
                f"code is shared and tables are smaller, at a cost in speed: at first {problem}"
                for problem in problems[:1]
            ]
            return replace(build, module=replace(build.module, notes=tuple(notes)))
        raise InputError(f"{failure}, {problems[-1]}")


def _misfit(listing: Listing, target: Target) -> str | None:
    code = listing.code_bytes(list(listing.routines))
    stack = max(
        listing.cost(symbol).stack_bytes for symbol, r in listing.routines.items() if r.role == "public"
    )
    if code > target.memory.flash:
        return f"the code takes {code:,} bytes, and {target.name} has {target.memory.flash:,} of flash"
    if stack > target.memory.ram:
        return f"the stack takes {stack:,} bytes, and {target.name} has {target.memory.ram:,} of RAM"
    return None
