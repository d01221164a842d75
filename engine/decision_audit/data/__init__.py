"""Turns users' tables into checked arrays."""
