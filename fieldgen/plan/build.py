"""From a spec, a target and options to the routines of one file that fits the device."""

from collections.abc import Callable
from dataclasses import asdict

from fieldgen.errors import InputError
from fieldgen.listing import Listing, Module
from fieldgen.plan.choices import Choices
from fieldgen.plan.library import Library
from fieldgen.plan.planner import Planner
from fieldgen.programs.functions import add_programs
from fieldgen.selection.backend import Backend
from fieldgen.selection.families import backend_for
from fieldgen.spec.options import Options
from fieldgen.spec.spec import Spec
from fieldgen.spec.target import Target

# How much code size counts against cycles, in the order that they are tried until the file fits.
THRIFTS = {"speed": (0.04, 0.3, 2.0), "size": (0.6, 2.0)}


def build_module(
    spec: Spec, target: Target, options: Options, progress: Callable[[str], None] = lambda _: None
) -> Module:
    backend = backend_for(target, options)
    planner = Planner(spec.prime, backend)
    notes: tuple[str, ...] = ()
    for shrink, thrift in enumerate(THRIFTS[options.optimize]):
        progress("choosing the multiplier and the reduction")
        choices = planner.choose(thrift)
        progress("scheduling the functions")
        module = module_for(spec, backend, choices, notes, shrink)
        if not (problem := _misfit(module.listing, target)):
            return module
        notes = notes or (f"code is shared and tables are smaller, at a cost in speed: at first {problem}",)
    raise InputError(f"even with the most sharing, {problem}")


def module_for(
    spec: Spec, backend: Backend, choices: Choices, notes: tuple[str, ...] = (), shrink: int = 0
) -> Module:
    options = backend.options
    field = choices.field(spec.prime, backend.target)
    library = Library(field, backend, options.prefix or spec.default_prefix)
    methods = add_programs(library, spec, options, shrink)
    public = [library.symbol(name, "public") for name in methods]
    for name in field.public_kernels():
        if name in options.functions or not options.functions:
            public.append(library.publish(name, library.listing.linked(public)))
    reduction = field.reduction
    listing = library.listing.only(public)
    return Module(
        listing, reduction.length, reduction.factor, reduction.bound, asdict(choices) | methods, notes
    )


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
