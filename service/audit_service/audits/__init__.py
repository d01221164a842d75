"""Audits and their results."""
