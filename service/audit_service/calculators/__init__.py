"""Formulas that need no data."""
