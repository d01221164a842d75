"""Prints the speed table. Run it alone on the machine: python -m benchmarks.speed [PART ...]"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import arms, audits, forests, release, scoring, service, supplied_scores, whole_job


def separately(module: str):
    return lambda _: subprocess.run([sys.executable, "-m", f"benchmarks.{module}"], check=True)


PARTS = {
    "job": whole_job.run,
    "large": audits.large,
    "larger": audits.larger,
    "release": release.run,
    "allocation": arms.allocation,
    "arms": arms.eight_arms,
    "forest": forests.run,
    "small": audits.small,
    "scores": supplied_scores.run,
    "scoring": scoring.run,
    "study": service.study,
    "help": service.start,
    "start": service.own_start,
    "intake": separately("intake"),
    "polling": separately("polling"),
    "live": separately("live"),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
chosen = parser.parse_args().parts or PARTS
print("| Work | Measured | Target | Met |\n|---|---|---|---|", flush=True)
for name in chosen:
    with tempfile.TemporaryDirectory() as folder:
        PARTS[name](Path(folder))
