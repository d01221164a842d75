"""Small audits and studies of every shape that a report must show. Each is computed once."""

from functools import cache

import numpy as np

from decision_audit import audit
from decision_audit.report import render_audit, render_study
from decision_audit.simulate import FEATURES, simulate
from decision_audit.studies.run import study

WORLD = simulate(4_000, 1_500, 300)
LOG, EXPERIMENT = WORLD.observational, WORLD.experimental
QUICK = {"learner": "forest", "forest": {"trees": 10}}
HOSTILE = {
    "purchase": '<script>alert("outcome")</script>',
    "coupon": "</title></style><img src=x onerror=alert(1)>",
    "days_since_order": "days_since_the_last_order_" * 11,
    "age": 'a`ge" onload="alert(1) {{7*7}} &lt;',
}
HOSTILE_SCORE = "'><svg onload=alert(1)> קופון"


def _audit(log=LOG, experiment=EXPERIMENT, **overrides):
    return audit(WORLD.request(**QUICK | overrides), log, experiment)


def _scaled(factor, population):
    tables = (table.assign(purchase=table.purchase * factor) for table in (LOG, EXPERIMENT))
    return _audit(*tables, population_size=population)


def _hostile():
    columns = {
        "treatment": HOSTILE["coupon"],
        "outcome": HOSTILE["purchase"],
        "features": [HOSTILE.get(name, name) for name in FEATURES],
        "scores": [HOSTILE_SCORE],
    }
    experiment = EXPERIMENT.assign(**{HOSTILE_SCORE: EXPERIMENT.days_since_order})
    return _audit(LOG.rename(columns=HOSTILE), experiment.rename(columns=HOSTILE), columns=columns)


def _churn():
    tables = (table.assign(churn=1 - table.purchase) for table in (LOG, EXPERIMENT))
    policy = {"kind": "threshold", "threshold": 0.02}
    return _audit(*tables, goal="less", policy=policy, columns={"outcome": "churn"})


def _scores(**overrides):
    return _audit(None, columns={"features": [], "scores": ["days_since_order", "past_spend"]}, **overrides)


def _selection(**design):
    columns = {"treatment": "coupon", "outcome": "purchase", "features": ["days_since_order", "age"]}
    design |= {"kind": "selection", "columns": columns, "confounder": "past_spend", "splits": 1}
    return study({"design": design} | QUICK, simulate(100, 4_000, 1).experimental)


def _potential_outcomes(**design):
    effect = np.tanh(LOG.days_since_order / 50 - 2) + 0.3
    table = LOG.assign(y0=LOG.purchase, y1=LOG.purchase + effect, part=LOG.customer % 4)
    columns = {"treatment": "coupon", "untreated_outcome": "y0", "treated_outcome": "y1", "data_set": "part"}
    design |= {"kind": "potential_outcomes", "columns": columns | {"features": FEATURES}}
    return study({"design": design} | QUICK, table)


AUDITS = {
    "both": _audit,
    "log alone": lambda: _audit(
        simulate(4_000, 1, 1, confounding=0, binary=False).observational, None, columns={"outcome": "spend"}
    ),
    "experiment alone": lambda: _audit(None, population_size=None),
    "scores alone": _scores,
    "void": lambda: _audit(
        None,
        EXPERIMENT.assign(opened=EXPERIMENT.coupon * (EXPERIMENT.orders > 1)),
        columns={"features": ["age", "opened"]},
    ),
    "treat nobody": lambda: _audit(policy={"kind": "profit", "value": 1, "cost": 5}),
    "treat everyone": lambda: _audit(
        None,
        EXPERIMENT.assign(purchase=EXPERIMENT.purchase + 3 * EXPERIMENT.coupon),
        policy={"kind": "threshold", "threshold": 0},
    ),
    "budget": lambda: _audit(policy={"kind": "profit", "value": 40, "cost": "orders", "budget": 500_000}),
    "less is better": _churn,
    "tiny": lambda: _scaled(1e-9, 50),
    "huge": lambda: _scaled(1e10, 10**12),
    "hostile": _hostile,
}
STUDIES = {
    "selection": lambda: _selection(strengths=[-0.2, 0, 0.4]),
    "one strength": lambda: _selection(strengths=[0]),
    "potential outcomes": lambda: _potential_outcomes(biases=[-1, 0, 1], experiment_sizes=[100, 800]),
    "one cell": lambda: _potential_outcomes(biases=[0.5], experiment_sizes=[200]),
}
EXAMPLES = [*AUDITS, *STUDIES]


@cache
def finished(name):
    return (AUDITS | STUDIES)[name]()


@cache
def page_of(name):
    return render_audit(finished(name).result) if name in AUDITS else render_study(finished(name))
