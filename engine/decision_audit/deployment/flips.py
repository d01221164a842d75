"""A deployment's exploration: a table of each arm's chance, by how close a person's call was and how it went."""

from functools import cached_property
from typing import Self

import numpy as np
from pydantic import BaseModel

from decision_audit.arrays import Floats, Integers, Mask
from decision_audit.deployment.rule import Crowd
from decision_audit.policy.exploration import check_room_to_explore, explored_chances, flip_chances
from decision_audit.policy.problem import Problem


class Flips(BaseModel):
    edges: list[float]  # as in `Crowd`
    chances: list[list[list[float]]]  # (bands, decided arm, arms)

    @classmethod
    def of(cls, crowd: Crowd, share: float, *, targeted: bool) -> Self:
        """Each band's people with one decided arm count as one row, since the limits are linear."""
        shares = np.array(crowd.shares)
        bands, arms = shares.shape
        flip = flip_chances(np.arange(bands), shares.sum(axis=1), share, targeted=targeted)
        uses = [np.array(use).reshape(-1, arms) for use in crowd.uses]
        problem = Problem(np.zeros((bands * arms, arms)), uses, np.array(crowd.most), shares.ravel())
        chances = explored_chances(problem, np.tile(np.eye(arms), (bands, 1)), np.repeat(flip, arms))
        check_room_to_explore(chances)
        chances = chances.reshape(bands, arms, arms)
        alike = np.ptp(flip) == 0
        return cls(edges=[] if alike else crowd.edges, chances=(chances[:1] if alike else chances).tolist())

    @cached_property
    def table(self) -> Floats:
        return np.array(self.chances)

    def apply(self, decided: Integers, band: Integers, eligible: Mask, draw: Floats) -> tuple[Integers, Floats]:
        """The arms after the flips, and each row's chance of each arm."""
        chances = self.table[band, decided]
        chances[~eligible] = np.arange(chances.shape[1]) == 0
        return (draw[:, None] >= np.cumsum(chances, axis=1)[:, :-1]).sum(axis=1).astype(np.int8), chances
