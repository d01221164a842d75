"""What being treated at all does.

Curves come first, under several forms. Their details come next, and last come trees, if rows that they were not grown
on show that something is left.
"""

from dataclasses import replace

from decision_audit.models.boosting import boost_what_is_left
from decision_audit.models.design import tree_features
from decision_audit.models.details import fit_details
from decision_audit.models.forms import Beliefs, Effect, average_forms
from decision_audit.models.residuals import Residuals
from decision_audit.models.terms import mix


def fit_effect(residuals: Residuals, beliefs: Beliefs) -> Effect:
    smooth, task = average_forms(residuals, beliefs), residuals.task
    left = residuals.leftover(smooth.term.values, smooth.scale.values)
    details = fit_details(left, residuals, smooth.curves, beliefs.variance, corrects=bool(beliefs.om))
    effect = mix([smooth.term, smooth.scale * details], [1, 1])
    task = replace(task, response=task.response - task.contrast * effect.values)
    if trees := boost_what_is_left(
        task, residuals.basis.features, tree_features(residuals.basis, residuals.ranked, len(task))
    ):
        effect = mix([effect, trees], [1, 1])
    return replace(smooth, term=effect)
