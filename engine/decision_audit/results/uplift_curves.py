"""The improvement in the outcome as more people are treated, before costs (the paper's section 6.3)."""

from decision_audit.evaluation.curve import STEPS, Uplift
from decision_audit.evaluation.evaluation import Evaluation
from decision_audit.results.candidates import comparisons
from decision_audit.schema.judgement import CurvePoint, UpliftCurve, UpliftCurves


def uplift_curves(evaluation: Evaluation) -> UpliftCurves:
    return UpliftCurves(
        basis=evaluation.basis,
        curves=[_curve(name, uplift) for name, uplift in evaluation.uplift.items()],
        area_comparisons=comparisons({name: uplift.excess_area for name, uplift in evaluation.uplift.items()}),
    )


def _curve(name: str, uplift: Uplift) -> UpliftCurve:
    total = uplift.points[-1]  # dividing by a harm would turn the curve upside down
    points = [
        CurvePoint(
            fraction=step / STEPS, gain=gain, share_of_total=gain.estimate / total.estimate if total.low > 0 else None
        )
        for step, gain in enumerate(uplift.points)
    ]
    return UpliftCurve(candidate=name, points=points, excess_area=uplift.excess_area.interval())
