"""Flags, each of which sets one field of a request."""
