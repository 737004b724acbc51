"""Running a graph on many inputs at once."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from fieldgen_verify.proof.graph import MEANINGS, Node, Value, cone

# One Python integer for each trial run.
Samples = NDArray[np.object_]


def as_samples(values: Sequence[int]) -> Samples:
    return np.array(values, dtype=object)


class Simulation:
    """The values of everything that `roots` depend on, given `count` values for each input."""

    def __init__(self, roots: Sequence[Value], inputs: Mapping[Node, Samples], count: int) -> None:
        self.count = count
        self.values: dict[Node, Samples] = dict(inputs)
        for node in cone(roots, inputs):
            if node not in inputs:
                first, last = (
                    each if isinstance(each, int) else self.values[each]
                    for each in (node.operands[0], node.operands[-1])
                )
                self.values[node] = MEANINGS[node.operator](first, last)

    def __getitem__(self, value: Value) -> Samples:
        return as_samples([value] * self.count) if isinstance(value, int) else self.values[value]
