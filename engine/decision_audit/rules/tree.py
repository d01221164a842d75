"""A small tree of questions that gives each leaf an arm, fitted to what a model expects each arm to earn.

A niche of two conditions gains nothing from either alone, so the tree is first grown to imitate the model's choices.
Each question is then replaced by the one that earns most, given the rest of the tree, and those that earn too little
are pruned.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from decision_audit.arrays import Floats, Mask

GROWN, MOST_QUESTIONS, DEPTH = 9, 6, 3
SMALLEST_LEAF = 0.01
WORTH_ASKING = 0.015  # of the model's lead over one arm for all


@dataclass
class Branch:
    """A leaf, unless it has a question."""

    question: int = -1
    yes: "Branch | None" = None
    no: "Branch | None" = None
    arm: int = 0

    def walk(self, answers: Mask, rows: Mask, depth: int = 0) -> Iterator[tuple["Branch", Mask, int]]:
        """Every branch with the rows that reach it, each before its own. `answers` is (questions, rows)."""
        yield self, rows, depth
        if self.yes and self.no:
            yield from self.yes.walk(answers, rows & answers[self.question], depth + 1)
            yield from self.no.walk(answers, rows & ~answers[self.question], depth + 1)

    def arms(self, answers: Mask) -> Floats | int:
        if not (self.yes and self.no):
            return self.arm
        return np.where(answers[self.question], self.yes.arms(answers), self.no.arms(answers))


class Grower:
    def __init__(self, answers: Mask, profit: Floats, share: Floats) -> None:
        self.answers, self.matrix, self.share = answers, answers.astype(np.float32), share / share.sum()
        centred = profit - profit.mean(axis=1, keepdims=True)
        self.profit = centred / (self.share @ np.abs(centred).max(axis=1) or 1)
        self.root, self.everyone = Branch(), np.ones(len(share), bool)

    def fit(self) -> Branch:
        lead = self.share @ self.profit.max(axis=1) - (self.share @ self.profit).max()
        if lead > 1e-6 and len(self.answers):
            self._grow()
            for _ in range(2):
                self._refine()
                self._prune(WORTH_ASKING * lead)
        self._label()
        return self.root

    def branches(self) -> list[tuple[Branch, Mask, int]]:
        return list(self.root.walk(self.answers, self.everyone))

    def _sums(self, rows: Mask, values: Floats) -> tuple[Floats, Floats, Mask]:
        """For each question, the share and the values summed over its yes and its no, and whether both suffice."""
        weighted = (np.column_stack([np.ones(len(rows)), values]) * (self.share * rows)[:, None]).astype(np.float32)
        yes = (self.matrix @ weighted).astype(float)
        no = np.ones(len(rows)) @ weighted - yes
        return yes, no, np.minimum(yes[:, 0], no[:, 0]) >= SMALLEST_LEAF

    def _grow(self) -> None:
        choice = softmax(3 * self.profit, axis=1)

        def best_split(leaf: Branch, rows: Mask, depth: int) -> tuple[float, int, Branch, Mask, int]:
            yes, no, allowed = self._sums(rows, choice)
            yes_share, no_share = yes[:, :1].clip(1e-9), no[:, :1].clip(1e-9)
            explained = np.sum((yes[:, 1:] / yes_share - no[:, 1:] / no_share) ** 2 / (1 / yes_share + 1 / no_share), 1)
            question = int(np.argmax(explained := np.where(allowed & (depth < DEPTH), explained, 0).round(6)))
            return explained[question], question, leaf, rows, depth

        splits = [best_split(self.root, self.everyone, 0)]
        for _ in range(GROWN):
            explained, question, leaf, rows, depth = splits.pop(int(np.argmax([split[0] for split in splits])))
            if not explained:
                return
            leaf.question, leaf.yes, leaf.no = question, Branch(), Branch()
            yes = self.answers[question]
            splits += [best_split(leaf.yes, rows & yes, depth + 1), best_split(leaf.no, rows & ~yes, depth + 1)]

    def _label(self) -> None:
        for branch, rows, _ in self.branches():
            branch.arm = int(np.argmax((self.share * rows) @ self.profit))

    def _earned(self, branch: Branch) -> Floats:
        return self.profit[np.arange(len(self.share)), branch.arms(self.answers)]

    def _refine(self) -> None:
        self._label()
        for branch, rows, _ in self.root.walk(self.answers, self.everyone):  # a changed question moves the rows below
            if branch.yes and branch.no:
                yes, _, allowed = self._sums(rows, self._earned(branch.yes) - self._earned(branch.no))
                gain = np.where(allowed, yes[:, 1], -np.inf).round(6)
                branch.question = int(gain.argmax()) if gain.max() > gain[branch.question] else branch.question
        self._label()

    def _prune(self, least: float) -> None:
        """Puts one of its two sides in the place of the question that is missed least, while there are too many."""
        while asked := [(branch, rows) for branch, rows, _ in self.branches() if branch.yes]:
            losses = [
                ((self.share * rows) @ (self._earned(branch) - self._earned(side)), branch, side)
                for branch, rows in asked
                for side in filter(None, (branch.yes, branch.no))
            ]
            loss, branch, side = min(losses, key=lambda each: round(each[0], 9))
            if loss >= least and len(asked) <= MOST_QUESTIONS:
                return
            vars(branch).update(vars(side))
            self._label()
