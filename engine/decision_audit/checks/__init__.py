"""Findings that tell a wrong audit from a right one."""
