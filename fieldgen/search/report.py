"""report.html: one page that needs no other file."""

from collections.abc import Mapping
from dataclasses import dataclass

from fieldgen import __version__
from fieldgen.output.render import fill
from fieldgen.plan.planner import PRODUCTS
from fieldgen.plan.schedules import Schedule
from fieldgen.search import plots
from fieldgen.search.results import Exploration
from fieldgen.search.tasks import Problem, built
from fieldgen.search.traces import occupancy, partial_products
from fieldgen.spec.baselines import baselines_for
from fieldgen.spec.request import Request


@dataclass(frozen=True)
class Portrait:
    """The figures of one candidate. The last two are of `routine`, which for a program is a kernel of it."""

    breakdown: str
    routine: str
    timeline: str
    diamond: str | None


def portrait(problem: Problem, schedule: Schedule) -> Portrait:
    build = built(problem, schedule)
    library = build.library
    if problem.symbol in library.drafts:
        symbol = problem.symbol
    elif problem.function in library.public_kernels:
        symbol = library.symbol(problem.function, "kernel")
    else:
        symbol = library.symbol(PRODUCTS[problem.function][0], "kernel")
    pairs = partial_products(library, symbol) if problem.function in PRODUCTS else []
    return Portrait(
        plots.breakdown(build.module.listing.cost(problem.symbol).cycles_by_work),
        library.drafts[symbol].contract.name,
        plots.timeline(occupancy(library, symbol), sorted(library.target.registers.general)),
        plots.diamond(pairs) if len(pairs) > 1 else None,
    )


def report_html(exploration: Exploration, request: Request, portraits: Mapping[str, Portrait]) -> str:
    function = exploration.function
    records = [record for record in baselines_for(request.spec, request.target) if function in record.cycles]
    return fill(
        "report.html.j2",
        version=__version__,
        exploration=exploration,
        records=records,
        trade_off=plots.trade_off(exploration.candidates, records, function),
        portraits=portraits,
    )
