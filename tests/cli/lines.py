"""Command lines that many tests start from."""

COLUMNS = "--id customer --treatment coupon --outcome purchase --features days_since_order,age,channel"
EXPERIMENT = f"audit --experiment experiment.csv {COLUMNS} --learner forest"
BOTH = f"{EXPERIMENT} --log log.csv"
