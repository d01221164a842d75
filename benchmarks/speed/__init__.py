"""Timings beside a peer in the same run. `python -m benchmarks.speed` prints the whole table."""
