"""Prints the speed table. Run it alone on the machine: python -m benchmarks.speed [PART ...]"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import arms, audits, columns, forests, release, scoring, service, supplied_scores, whole_job


def separately(module: str):
    return lambda _: subprocess.run([sys.executable, "-m", f"benchmarks.{module}"], check=True)


TABLE = {
    "job": whole_job.run,
    "large": audits.large,
    "small": audits.small,
    "arms": arms.eight_arms,
    "allocation": arms.allocation,
    "release": release.run,
    "columns": columns.run,
    "scoring": scoring.run,
    "start": service.own_start,
    "help": service.start,
}
PARTS = TABLE | {
    "larger": audits.larger,
    "forest": forests.run,
    "scores": supplied_scores.run,
    "study": service.study,
    "intake": separately("intake"),
    "polling": separately("polling"),
    "live": separately("live"),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
chosen = parser.parse_args().parts or TABLE
print("| Work | Measured | Target | Met |\n|---|---|---|---|", flush=True)
for name in chosen:
    with tempfile.TemporaryDirectory() as folder:
        PARTS[name](Path(folder))
