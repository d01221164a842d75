"""The words for a missing value, for true and for false, in lower case. Files and data frames share them."""

import pyarrow as pa
import pyarrow.compute as pc

MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "(null)", "none", r"\n", r"\\n"}
    | {"-", "--", "–", "—", ".", "?", "#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?"}
)
# Spreadsheets translate these.
TRUE_WORDS = frozenset({"true", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"})
FALSE_WORDS = frozenset({"false", "falsch", "faux", "falso", "onwaar"})
# A file's column of yes and no stays text, but counts as 1 and 0 wherever a number is needed.
ONE_WORDS, ZERO_WORDS = TRUE_WORDS | {"yes"}, FALSE_WORDS | {"no"}


def is_among(text: pa.Array, words: frozenset[str]) -> pa.Array:
    """Whatever the case and the outer spaces."""
    return pc.is_in(pc.ascii_lower(pc.utf8_trim_whitespace(text)), pa.array(words, text.type))


def without(words: frozenset[str], text: pa.Array) -> pa.Array:
    return pc.if_else(is_among(text, words), None, text)
