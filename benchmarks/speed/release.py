"""Awkward shapes in the library, beside release 0.1.0, which is taken from this clone's history."""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks import shapes
from benchmarks.speed.measure import row

RELEASE, ROOT, ROUNDS = "6ad7529", Path(__file__).parents[2], 3
TIMER = """
import json, sys, time
from pathlib import Path
from decision_audit import audit
start = time.perf_counter()
audit(json.loads(sys.argv[1]), *map(Path, sys.argv[2:]))
print(time.perf_counter() - start)
"""


def run(folder: Path) -> None:
    archive = subprocess.run(["git", "archive", RELEASE, "engine"], cwd=ROOT, check=True, capture_output=True)
    subprocess.run(["tar", "x", "-C", folder], input=archive.stdout, check=True)
    for name in ("million-row experiment", "500 features"):
        request, tables = shapes.make(*shapes.SHAPES[name])
        for source, table in tables.items():
            table.to_parquet(folder / source)
        command = [sys.executable, "-c", TIMER, json.dumps(request), *(folder / source for source in tables)]
        sources = [os.environ | {"PYTHONPATH": str(root / "engine")} for root in (ROOT, folder)]
        rounds = [[float(subprocess.check_output(command, env=each)) for each in sources] for _ in range(ROUNDS)]
        now, then = map(median, zip(*rounds, strict=True))
        row(
            name.capitalize(),
            f"{now / then:.2f} of release 0.1.0's time ({now:.1f} s, {then:.1f} s)",
            "0.5",
            now <= then / 2,
        )
