"""Does an experiment of the present size repay itself, if EM then replaces OM? (The paper's section 4.3.)"""

import numpy as np

from decision_audit.calculators import CASES, weigh_experiment
from decision_audit.evaluation.contest import Contest
from decision_audit.evaluation.evaluator import Estimate, plausible_values
from decision_audit.schema.investment import BreakEven


def new_treated_share(contest: Contest) -> float:
    """A new experiment keeps to the policy's budget; without one it is run like the present one."""
    return contest.affordable if contest.affordable < 1 else contest.sample.mean(contest.sample.treated)


def cost_per_subject(contest: Contest) -> Estimate:
    """What is lost by treating someone at random rather than by OM."""
    return contest.values["om"] - contest.gains.everyone * new_treated_share(contest)


def break_even(contest: Contest, population: int | None, seed: int) -> BreakEven:
    cost, benefit = cost_per_subject(contest), contest.values["em"] - contest.values["om"]
    subjects = len(contest.sample)
    later = max(0, (population or 0) - subjects)
    answer = weigh_experiment(cost.value, benefit.value, subjects, subjects + later)

    costs, benefits = plausible_values([cost, benefit], seed).T
    ratios = np.divide(costs.clip(0), benefits, out=np.full(len(costs), np.inf), where=benefits > 0)
    low, high = (float(end) if end < np.inf else None for end in np.quantile(ratios, [0.025, 0.975], method="lower"))
    return BreakEven(
        case=answer.case,
        cost_per_subject=cost.interval(),
        benefit_per_decision=benefit.interval(),
        ratio=answer.ratio,
        ratio_low=low,
        ratio_high=high,
        case_chances={
            case: float(np.mean(((costs > 0) == costly) & ((benefits > 0) == useful)))
            for (costly, useful), case in CASES.items()
        },
        treated_share=new_treated_share(contest),
        experiment_size=subjects,
        experiment_pays=answer.experiment_pays if population else None,
        chance_pays=float(np.mean(subjects * costs < later * benefits)) if population else None,
    )
