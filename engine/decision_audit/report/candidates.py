"""How a candidate is named and coloured, the same in every chart."""

from decision_audit.schema.request import BASELINES, MODELS
from decision_audit.wording import describe, sentence

PEOPLE = 1_000  # values are shown for this many


def title(candidate: str) -> str:
    return sentence(describe(candidate))


def colour(candidate: str) -> str:
    return candidate if candidate in MODELS else "plain" if candidate in BASELINES else "supplied"
