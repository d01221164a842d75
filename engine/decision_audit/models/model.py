"""A fitted model: the level of each outcome under each arm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from decision_audit.arrays import Codes, Floats
from decision_audit.models.nodes import Known, Node, evaluate
from decision_audit.threads import parallel_map

CHUNK_ROWS = 16_384  # small enough to stay in the cache, and large enough that threads seldom wait for each other


@dataclass(frozen=True)
class Model:
    outcomes: tuple[Node, ...]  # each as wide as there are arms, the control first

    def predict(self, x: Codes) -> Floats:
        """(rows, arms, outcomes)"""
        if len(x) == 1:  # NumPy would sum a single row in another order, and round differently
            return self.predict(x[[0, 0]])[:1]
        return np.stack(values_of(self.outcomes, x), axis=2)


def values_of(nodes: Sequence[Node], x: Codes, known: Known | None = None) -> list[Floats]:
    """Each node's (rows, width). What the nodes share is computed once."""

    def on_chunk(rows: slice) -> list[Floats]:
        at_hand = {node: values[rows] for node, values in (known or {}).items()}
        return [evaluate(node, x[rows], at_hand) for node in nodes]

    if len(x) <= CHUNK_ROWS:
        return on_chunk(slice(None))
    chunks = parallel_map(on_chunk, (slice(start, start + CHUNK_ROWS) for start in range(0, len(x), CHUNK_ROWS)))
    return [np.concatenate(parts) for parts in zip(*chunks, strict=True)]


def column_of(node: Node, x: Codes, known: Known | None = None) -> Floats:
    """The values of a node of width one."""
    return values_of([node], x, known)[0][:, 0]


def with_effects(levels: Floats, effects: Floats) -> Floats:
    """The levels, with other effects (rows, treated arms) on the main outcome."""
    levels = levels.copy()
    levels[:, 1:, 0] = levels[:, :1, 0] + effects
    return levels
