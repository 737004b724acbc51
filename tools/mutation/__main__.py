"""Mutate generated machine code, and check that the proofs alone accept no wrong mutant."""

import argparse
import sys
from collections import Counter

from joblib import Parallel, delayed

from tools.mutation.campaign import ESCAPED, KINDS, OUTCOMES, UNPROVED, UNSAFE, Campaign, Subject, Verdict
from tools.mutation.subjects import subjects


def judge(subject: Subject, count: int, seed: int) -> tuple[str, list[Verdict]]:
    """The verdicts, after a text that lists every accepted mutant."""
    verdicts = list(Campaign(subject, seed).verdicts(count))
    lines = [f"{subject.spec} on {subject.target}, {subject.options.reduction or 'default reduction'}"]
    accepted = (each for each in verdicts if each.outcome not in (UNSAFE, UNPROVED))
    lines += [f"  {each.function}, {each.kind}: {each.change}; {each.outcome}" for each in accepted]
    return "\n".join(lines), verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=int, default=1, help="make this many times as many mutants")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    tasks = (
        delayed(judge)(subject, share * arguments.scale, arguments.seed) for subject, share in subjects()
    )
    verdicts: list[Verdict] = []
    for text, found in Parallel(arguments.jobs, return_as="generator")(tasks):
        verdicts += found
        print(text, flush=True)
    score = Counter((each.kind, each.outcome) for each in verdicts)
    print(f"\n| {len(verdicts)} mutants | {' | '.join(KINDS)} |")
    for outcome in OUTCOMES:
        print(f"| {outcome} | {' | '.join(str(score[kind, outcome]) for kind in KINDS)} |")
    sys.exit(any(each.outcome == ESCAPED for each in verdicts))


if __name__ == "__main__":
    main()
