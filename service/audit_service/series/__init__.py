"""Audits that name the same series form a history."""
