"""Every candidate under the policy, on the best evidence there is."""

from typing import Literal

import numpy as np

from decision_audit.arrays import Floats
from decision_audit.data.sample import Experiment, Sample
from decision_audit.evaluation.contender import Contender
from decision_audit.evaluation.evaluator import Decision, Evaluator
from decision_audit.evaluation.rule import Rule
from decision_audit.threads import parallel_map


class Contest:
    """`scores` are the rows' doubly robust effects. The first contender is the one that is trusted most."""

    def __init__(self, sample: Sample, scores: Floats, rule: Rule, contenders: dict[str, Contender]) -> None:
        self.sample, self.rule, self.contenders = sample, rule, contenders
        self.basis: Literal["experiment", "model"] = "experiment" if isinstance(sample, Experiment) else "model"
        self.effects = Evaluator(scores, sample.weight, sample.unit)
        self.gains = Evaluator(sample.value * scores - sample.cost, sample.weight, sample.unit)
        self.affordable = rule.affordable_share(sample)

        decided = parallel_map(lambda contender: contender.decide(rule), contenders.values())
        self.decisions = dict(zip(contenders, decided, strict=True))
        # Without a budget, `random` treats as many as the first contender does: the yardstick for its ranking.
        random_share = self.affordable if self.affordable < 1 else sample.mean(decided[0].treat)
        shares = {"everyone": 1.0} if self.affordable == 1 else {}
        for name, share in (shares | {"random": random_share, "nobody": 0.0}).items():
            self.decisions[name] = Decision(np.broadcast_to(share, len(sample)))
        self.values = {name: self.gains.value(decision) for name, decision in self.decisions.items()}
        self.excess_areas = {name: self.effects.value(each.excess()) for name, each in contenders.items()}

    @property
    def untargeted(self) -> list[str]:
        """The two rules that need no model."""
        return ["nobody", "everyone" if self.affordable == 1 else "random"]

    @property
    def best_plain(self) -> str:
        return max(self.untargeted, key=lambda name: self.values[name].value)

    def treated_share(self, name: str) -> float:
        return min(1.0, self.sample.mean(self.decisions[name].treat))
