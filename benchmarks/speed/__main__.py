"""Prints the speed table. Run it alone on the machine: python -m benchmarks.speed [PART ...]"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import audits, forests, scoring, service, supplied_scores


def separately(module: str):
    return lambda _: subprocess.run([sys.executable, "-m", f"benchmarks.{module}"], check=True)


PARTS = {
    "forest": forests.run,
    "large": audits.large,
    "small": audits.small,
    "scores": supplied_scores.run,
    "scoring": scoring.run,
    "study": service.study,
    "help": service.start,
    "intake": separately("intake"),
    "polling": separately("polling"),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
chosen = parser.parse_args().parts or PARTS
print("| Work | Measured | Target | Met |\n|---|---|---|---|", flush=True)
for name in chosen:
    with tempfile.TemporaryDirectory() as folder:
        PARTS[name](Path(folder))
