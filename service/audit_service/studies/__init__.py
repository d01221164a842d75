"""The paper's experiments on any data, split into one job per part."""
