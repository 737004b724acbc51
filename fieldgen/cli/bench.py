"""fieldgen bench"""

from collections.abc import Iterator
from typing import Annotated, Literal

from typer import Argument, Option

from fieldgen.cli.common import SPEC_HELP, TARGET_HELP, Cell, JsonOption, print_json, print_table, progress
from fieldgen.errors import InputError
from fieldgen.spec.files import Document
from fieldgen.spec.options import Options
from fieldgen.spec.spec import load_spec
from fieldgen.spec.target import load_target

_LEGEND = """\
Cycles are exact, with no wait states. A ratio is ours over the baseline, so below 1 is better.
published: the authors' figure. measured: their code, run under our cycle tables.
Our inv is the default one, by Fermat's theorem. `generate --inversion gcd` is faster.
* without the cost of the C calling convention, which ours includes."""


def bench(
    specs: Annotated[list[str] | None, Argument(metavar="[SPEC]...", help=SPEC_HELP)] = None,
    targets: Annotated[list[str] | None, Option("--target", "-t", metavar="TARGET", help=TARGET_HELP)] = None,
    optimize: Annotated[Literal["speed", "size"], Option(help="As for `generate`.")] = "speed",
    as_json: JsonOption = False,
) -> None:
    """Print cycles, code and stack beside the best known figures.

    With no SPEC, this covers every baseline, and compares Curve25519, P-256 and brainpoolP256r1.

    \b
    Examples:
      fieldgen bench curve25519 -t atmega2560 -t cortex-m0plus
      fieldgen bench -t msp430f5529
    """
    from fieldgen.benchmark import COMPARED_CURVES, benchmark, benchmark_pairs

    pairs = benchmark_pairs([*map(load_spec, specs or [])], [*map(load_target, targets or [])])
    with progress() as report:
        results = benchmark(pairs, Options(optimize=optimize), report)
    if all("refused" in result for result in results):
        raise InputError(results[0]["refused"])
    if as_json:
        print_json({"results": results})
        return
    for result in results:
        print(f"{result['spec']} on {result['target']}")
        if "refused" in result:
            print(f"refused: {result['refused']}")
        else:
            print_table(["", "ours", "baseline", "ratio", "kind", "source"], _rows(result))
        print()
    if comparison := list(_comparison(results, COMPARED_CURVES)):
        print("Three shapes of prime at 256 bits, as Wieser compares them")
        print_table(["target", "curve", "mul", "sqr", "scalarmult", "code bytes", "stack bytes"], comparison)
        print()
    print(_LEGEND)


def _rows(result: Document) -> Iterator[list[Cell]]:
    functions, peers = result["functions"], result["baselines"]
    for name, ours in functions.items():
        yield from _beside(name, ours["cycles"], [(peer, peer["cycles"].get(name)) for peer in peers])
        if name == "scalarmult":
            for figure in ("code_bytes", "stack_bytes"):
                label = "  " + figure.replace("_", " ")
                yield from _beside(label, ours[figure], [(peer, peer[figure]) for peer in peers])


def _beside(label: str, ours: int, figures: list[tuple[Document, int | None]]) -> Iterator[list[Cell]]:
    known = sorted(((peer, figure) for peer, figure in figures if figure), key=lambda pair: pair[1])
    if not known:
        yield [label, ours, None, None, None, None]
    for index, (peer, figure) in enumerate(known):
        source = peer["source"] + ("" if peer["constant_time"] else ", variable time")
        if peer["private_convention"] and label in ("mul", "sqr", "inv"):
            source += " *"
        start: list[Cell] = [None, None] if index else [label, ours]
        yield [*start, figure, ours / figure, peer["kind"], source]


def _comparison(results: list[Document], curves: tuple[str, ...]) -> Iterator[list[Cell]]:
    made = {(result["target"], result["spec"]): result["functions"] for result in results}
    for target in dict.fromkeys(target for target, _ in made):
        if all("scalarmult" in made.get((target, curve), ()) for curve in curves):
            for curve in curves:
                ours = made[target, curve]
                yield [
                    target,
                    curve,
                    ours["mul"]["cycles"],
                    ours["sqr"]["cycles"],
                    *ours["scalarmult"].values(),
                ]
