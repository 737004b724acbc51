"""The passes that every family's operations go through, in order."""

from collections.abc import Sequence

from fieldgen.schedule.allocate import allocate
from fieldgen.schedule.frame import with_early_spills, with_parked_spills
from fieldgen.schedule.ir import Machine, Op, Tuning
from fieldgen.schedule.order import with_early_stores, with_moves, with_saved_carries, without_dead
from fieldgen.schedule.steps import Step, without_unused


def default_order(ops: Sequence[Op], machine: Machine) -> list[Op]:
    """The order whose positions a tuning refers to."""
    return with_early_stores(without_dead(ops), machine)


def schedule(ordered: Sequence[Op], machine: Machine, tuning: Tuning) -> list[Step]:
    ops = with_moves(ordered, tuning.moves)
    ops = with_saved_carries(ops, machine)
    steps = allocate(ops, machine, tuning, {op: position for position, op in enumerate(ordered)})
    steps = without_unused(steps, machine.store, 2 if machine.pairs else 1)
    return with_parked_spills(with_early_spills(steps, machine), machine)
