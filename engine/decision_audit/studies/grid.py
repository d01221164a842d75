"""The paper's Fig. 3, Table 1 and Fig. 4, from the trials of a `potential_outcomes` study."""

import numpy as np

from decision_audit.numerals import tick
from decision_audit.planning.calculators import CASES, weigh_experiment
from decision_audit.schema.base import Z_95, Interval
from decision_audit.schema.study import (
    BreakEvenColumn,
    GridCell,
    PotentialOutcomesDesign,
    PotentialOutcomesResult,
    Quantiles,
    Trial,
)
from decision_audit.studies.data_sets import experiment_sizes
from decision_audit.wording import percent


def tabulate(design: PotentialOutcomesDesign, training_rows: int, trials: list[Trial]) -> PotentialOutcomesResult:
    sizes = experiment_sizes(design, training_rows)
    om, em = np.array([trial.om_values for trial in trials]), np.array([trial.em_values for trial in trials])
    return PotentialOutcomesResult(
        data_sets=len(trials),
        training_rows=training_rows,
        biases=design.biases,
        experiment_sizes=sizes,
        grid=[
            GridCell(
                bias=bias,
                experiment_size=size,
                om_at_least_as_good=_wilson(float(np.mean(om_values >= em_values)), len(trials)),
                om_value=om_values.mean(),
                em_value=em_values.mean(),
            )
            for bias, om_values in zip(design.biases, om.T, strict=True)
            for size, em_values in zip(sizes, em.T, strict=True)
        ],
        break_even=[_break_even(bias, position, trials) for position, bias in enumerate(design.biases)],
        trials=trials,
    )


def describe_grid(result: PotentialOutcomesResult) -> str:
    def against(size: int) -> str:
        shares = {c.bias: c.om_at_least_as_good.estimate for c in result.grid if c.experiment_size == size}
        ends = dict.fromkeys(extreme(shares, key=shares.__getitem__) for extreme in (min, max))
        span = " to ".join(f"{percent(shares[bias])} (α = {tick(bias)})" for bias in ends)
        return f"Against an experiment of {size:,} rows, the log's model decides at least as well in {span} of them."

    count = f"{result.data_sets:,} data set{'s' * (result.data_sets > 1)}"
    opening = f"Logs of {result.training_rows:,} rows were biased by α times the average effect, in {count}."
    return " ".join([opening, *map(against, dict.fromkeys(result.experiment_sizes[end] for end in (-1, 0)))])


def _wilson(share: float, count: int) -> Interval:
    centre = (share * count + Z_95**2 / 2) / (count + Z_95**2)
    reach = Z_95 * np.sqrt(count * share * (1 - share) + Z_95**2 / 4) / (count + Z_95**2)
    return Interval(estimate=share, low=np.clip(centre - reach, 0, share), high=np.clip(centre + reach, share, 1))


def _break_even(bias: float, position: int, trials: list[Trial]) -> BreakEvenColumn:
    cases, ratios = dict.fromkeys(CASES.values(), 0), []
    for trial in trials:
        om_value = trial.om_values[position]
        answer = weigh_experiment(om_value - trial.random_value, trial.em_values[-1] - om_value, 1, 1)
        cases[answer.case] += 1
        if answer.ratio is not None:
            ratios.append(answer.ratio)
    if not ratios:
        return BreakEvenColumn(bias=bias, cases=cases, ratio=None)
    p5, p25, median, p75, p95 = np.quantile(ratios, [0.05, 0.25, 0.5, 0.75, 0.95])
    return BreakEvenColumn(bias=bias, cases=cases, ratio=Quantiles(p5=p5, p25=p25, median=median, p75=p75, p95=p95))
