"""Immutable Parquet snapshots of what users upload or refer to."""
