"""Search again for the schedules in specs/schedules. Run it after any change to the generator.

    python tools/search_schedules.py [--keep] [--steps N] [--jobs N] [FILE]...

Each file's [origin] table says what to search for. To add a schedule, write a file with only that table.
"""

import argparse
import tomllib
from pathlib import Path

from joblib import Parallel, delayed

from fieldgen.plan.schedules import Origin, load_schedule
from fieldgen.search.results import schedule_text
from fieldgen.search.shipping import search

FOLDER = Path(__file__).resolve().parent.parent / "specs" / "schedules"


def refresh(path: Path, steps: int, keep: bool) -> str:
    origin = Origin(**tomllib.loads(path.read_text(encoding="utf-8"))["origin"])
    schedule = search(origin, steps, load_schedule(path) if keep else None)
    assert schedule.origin
    path.write_bytes(schedule_text(schedule).encode())
    return (
        f"{path.name}: {origin.function} took {origin.cycles:,} cycles, and takes {schedule.origin.cycles:,}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(FOLDER.glob("*.toml")))
    parser.add_argument("--keep", action="store_true", help="go on from each file's structure and tunings")
    parser.add_argument("--steps", type=int, default=40, help="of local search on each routine")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    parallel = Parallel(arguments.jobs, return_as="generator")
    for line in parallel(delayed(refresh)(path, arguments.steps, arguments.keep) for path in arguments.files):
        print(line, flush=True)


if __name__ == "__main__":
    main()
