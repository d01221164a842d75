"""Does OM keep improving as the log grows, although a large log is thinned?

python -m benchmarks.growth
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.speed import advertising
from decision_audit import audit

SIZES, SEEDS = (600_000, 2_000_000, 6_300_000), range(3)

if __name__ == "__main__":
    fresh = advertising.people(200_000, 99)
    for rows in SIZES:
        regrets = []
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as folder:
                log = advertising.write_log(Path(folder) / "log.parquet", rows, seed)
                finished = audit(advertising.REQUEST, log, advertising.experiment(50_000, seed))
            scores = (finished.score(fresh, candidate=name).score.to_numpy() for name in ("om", "combined"))
            regrets.append([1 - advertising.share_of_best(fresh, each) for each in scores])
        om, combined = np.mean(regrets, axis=0)
        used = finished.result.provenance.rows_used["fitting on the log"]
        print(f"{rows:,} rows, {used:,} fitted: OM loses {om:.1%} of the best value, combined {combined:.1%}")
