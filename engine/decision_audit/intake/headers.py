"""Gives every column one name of its own."""

from collections import Counter
from collections.abc import Sequence

from decision_audit.names import fold


def distinct_names(headers: Sequence[str]) -> list[str]:
    """Namesakes are all numbered, so that the bare name is refused instead of meaning the first."""
    names = [
        " ".join(header.replace("\0", "").replace("\ufeff", "").split())[:280] or f"column_{position}"
        for position, header in enumerate(headers, 1)
    ]
    counts = Counter(map(fold, names))
    numbers: Counter[str] = Counter()
    for position, name in enumerate(names):
        key = fold(name)
        if counts[key] > 1:
            numbers[key] += 1
            while f"{key} ({numbers[key]})" in counts:
                numbers[key] += 1
            names[position] = f"{name} ({numbers[key]})"
    return names
