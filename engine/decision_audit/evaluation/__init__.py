"""Turns scores into decisions, and decisions into values with intervals."""
