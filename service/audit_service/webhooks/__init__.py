"""Signed notices of finished jobs and changed verdicts."""
