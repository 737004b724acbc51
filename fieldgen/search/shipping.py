"""The search for a shipped schedule: the fastest whole function within a limit on its code."""

from dataclasses import replace
from functools import cache, partial
from math import inf

from fieldgen.errors import InputError
from fieldgen.plan.choices import Choices, Decisions
from fieldgen.plan.descent import descend
from fieldgen.plan.planner import BOTH
from fieldgen.plan.schedules import Origin, Schedule
from fieldgen.search import tasks
from fieldgen.search.tasks import Problem
from fieldgen.spec.options import Options
from fieldgen.spec.request import Request
from fieldgen.spec.spec import load_spec
from fieldgen.spec.target import load_target

# The planner's choices at these thrifts are where the descent may start.
THRIFTS = {"speed": (0.0, 0.04), "size": (0.3, 0.8)}
# A hundredth too much code counts as this many hundredths more cycles.
OVERSIZE_PENALTY = 12
# Of two choices that are almost equally fast, this takes the smaller.
THRIFT = 0.004
STEPS_PER_ROUND = 10


def problem_of(origin: Origin) -> Problem:
    options = Options(optimize=origin.optimize, functions=(origin.function,))
    return Problem(
        Request.checked(load_spec(origin.spec), load_target(origin.target), options), origin.function
    )


def search(origin: Origin, steps: int) -> Schedule:
    """It records the cycles that it reached, so that a test can tell when it has gone stale."""
    problem = problem_of(origin)
    point = tasks.measure(problem, Schedule.of(problem.request, Decisions(_best_choices(problem, origin))))
    assert point
    for done in range(0, steps, STEPS_PER_ROUND):
        point = tasks.improve(problem, point, str(done), STEPS_PER_ROUND)
    return point.schedule.model_copy(update={"origin": origin.model_copy(update={"cycles": point.cycles})})


def _best_choices(problem: Problem, origin: Origin) -> Choices:
    builder = tasks.builder_for(problem.request)
    thrifty = origin.optimize == "size"

    @cache
    def score(choices: Choices) -> float:
        try:
            cost = builder.assembled(Decisions(choices)).module.listing.cost(problem.symbol)
        except InputError:
            return inf
        oversize = max(1.0, cost.code_bytes / origin.most_bytes) if origin.most_bytes else 1.0
        return cost.cycles * float(oversize**OVERSIZE_PENALTY * cost.code_bytes**THRIFT)

    planned = [builder.planner.choose(thrift) for thrift in THRIFTS[origin.optimize]]
    best = min(
        (replace(choices, rolled=rolled) for choices in planned for rolled in {False, thrifty}), key=score
    )
    for product in BOTH:
        best = descend(best, partial(builder.space.neighbours, product=product, thrifty=thrifty), score, 1.03)
    return best
