"""Every sweep for OM's policy, on the people of the log."""

from decision_audit.evaluation.evaluator import Decision, Evaluator
from decision_audit.evaluation.rule import Rule
from decision_audit.fitting.log import LogFit
from decision_audit.log_trust.bounds import Arm
from decision_audit.log_trust.hidden_confounder import hidden_confounder_sweep
from decision_audit.log_trust.rows import Draw
from decision_audit.log_trust.stakes import Stakes
from decision_audit.log_trust.strengths import feature_strengths
from decision_audit.log_trust.sweeps import baseline_sweep, constant_sweep, proportional_sweep
from decision_audit.schema.log_trust import Sensitivity
from decision_audit.schema.request import AuditRequest

MOST_ROWS = 100_000


def sensitivity(log: LogFit, request: AuditRequest) -> Sensitivity:
    sample, decision = log.sample, log.contender.decide(Rule.of(request))
    # The doubly robust scores are noisy, so their mean takes every row. A sample is plenty for the rest.
    gains = Evaluator(sample.value * log.scores - sample.cost, sample.weight, sample.unit)
    value = gains.value(decision)
    lead = gains.value(Decision(decision.treat - sample.mean(decision.treat))).value

    draw = Draw.of(sample, MOST_ROWS)
    rows, outcome = draw.rows, request.columns.outcome
    stakes = Stakes(draw.share, log.effect[rows], decision.treat[rows], sample.value[rows], sample.cost[rows])
    baseline, propensity, treated = log.baseline[rows], log.propensity[rows], sample.treated[rows] == 1
    weight, picked = stakes.share * stakes.value, stakes.treat > stakes.treated_share
    arms = (
        Arm(treated, propensity, sample.outcome[rows], baseline + stakes.estimate, weight, picked),
        Arm(~treated, 1 - propensity, sample.outcome[rows], baseline, weight, picked),
    )
    strengths = feature_strengths(log)
    return Sensitivity(
        proportional=proportional_sweep(stakes),
        constant=constant_sweep(stakes, outcome),
        baseline=baseline_sweep(stakes, baseline, outcome),
        hidden_confounder=hidden_confounder_sweep(stakes, arms, value, lead, strengths[0]),
        feature_strengths=strengths,
    )
