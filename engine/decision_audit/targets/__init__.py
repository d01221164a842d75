"""Applies a finished audit to a new table."""
