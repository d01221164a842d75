"""Fits the models on each source, so that no row is judged by a model that saw it."""
