"""Reads a table's columns, whatever their types, as nearly like `data.values` as a dialect allows."""

import string
import unicodedata
from collections.abc import Iterable

import pyarrow as pa

from decision_audit.data.features import MISSING, RARE, Feature
from decision_audit.data.values import label_key
from decision_audit.deployment.hashing import LONGEST_ID, PRIME, IdHash
from decision_audit.deployment.sql.query import Query, add_up, case
from decision_audit.deployment.tables import text_codes
from decision_audit.intake.words import FALSE_WORDS, MISSING_WORDS, ONE_WORDS, TRUE_WORDS, ZERO_WORDS

ID_BLOCK = 16  # characters that are skipped together where an id is shorter
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def read_number(query: Query, name: str) -> str:
    tidy = _tidy(query, name)
    truth = [(_among(query, tidy, ONE_WORDS), 1), (_among(query, tidy, ZERO_WORDS), 0)]
    return query.let(f"COALESCE({query.dialect.number.format(query.column(name), tidy)}, {case(truth)})")


def read_days(query: Query, name: str) -> str:
    return query.let(query.dialect.days.format(_tidy(query, name)))


def bin_of(query: Query, feature: Feature, value: str) -> str:
    bins = query.look_up(value, feature.cuts, range(len(feature.cuts) + 1))
    return query.let(case([(f"{value} IS NULL", feature.fill)], bins))


def read_level(query: Query, feature: Feature) -> str:
    """As `People` has it: a text that the audit never met is RARE."""
    spellings = sorted({each for text in (*feature.levels, *feature.shown) for each in _spellings(text)})
    codes = text_codes(feature, pa.array(spellings, pa.large_string())).tolist()
    known = [
        (query.dialect.quote_text(text), code) for text, code in zip(spellings, codes, strict=True) if code != RARE
    ]
    return query.let(case([("''", MISSING), *known], RARE, of=f"COALESCE({_level_key(query, feature.name)}, '')"))


def read_arm(query: Query, name: str, labels: list[str]) -> str:
    """Of a column of decisions; null if it names no arm."""
    tidy, key, one_arm = _tidy(query, name), _level_key(query, name), len(labels) == 2
    whens: list[tuple[str, object]] = [
        (_among(query, tidy, FALSE_WORDS), 0),
        (_among(query, tidy, TRUE_WORDS), 1 if one_arm else "NULL"),
        *((_among(query, key, {label_key(label), *_spellings(label)}), arm) for arm, label in enumerate(labels)),
        (f"{key} = '0'", 0),
    ]
    return query.let(case(whens + [(f"{key} = '1'", 1)] * one_arm))


def read_draws(query: Query, name: str, hashed: IdHash) -> list[str]:
    """As `IdHash.draws`, and null for an id that is missing or too long."""
    dialect = query.dialect
    text = query.let(dialect.trim(dialect.text.format(query.column(name)), "' '"))
    bare = _without_zero_fraction(query, text)
    unsigned = f"SUBSTR({bare}, CASE WHEN {bare} LIKE '-%' THEN 2 ELSE 1 END)"
    key = query.let(case([(_is_digits(query, unsigned), bare)], text))

    def block(start: int) -> str:
        terms = [
            f"{dialect.integer.format(dialect.code_point.format(f'SUBSTR({key}, {at + 1}, 1)'))} * {multiplier}"
            for at, multiplier in enumerate(hashed.multipliers[start : start + ID_BLOCK].tolist(), start)
        ]
        return case([(f"LENGTH({key}) > {start}", add_up(terms))], 0)

    total = dialect.remainder.format(add_up(list(map(block, range(0, LONGEST_ID, ID_BLOCK)))), PRIME)
    unusable = f"{key} IS NULL OR LENGTH({key}) > {LONGEST_ID} OR {_among(query, f'LOWER({key})', MISSING_WORDS)}"
    start, draws = query.let(case([(unusable, "NULL")], total)), []
    for keys in hashed.keys.tolist():
        state = start
        for added in keys:
            moved = query.let(dialect.remainder.format(f"{state} + {added}", PRIME))
            state = dialect.remainder.format(
                f"({dialect.remainder.format(f'{moved} * {moved}', PRIME)}) * {moved}", PRIME
            )
        draws.append(query.let(f"({dialect.double.format(state)} + 0.5e0) / {PRIME}"))
    return draws


def _tidy(query: Query, name: str, normalize: str = "{0}") -> str:
    dialect = query.dialect
    return query.let(
        f"LOWER({dialect.trim(normalize.format(dialect.text.format(query.column(name))), dialect.blanks)})"
    )


def _level_key(query: Query, name: str) -> str:
    """As `level_keys`."""
    tidy = _tidy(query, name, query.dialect.normalize)
    bare = _without_zero_fraction(query, tidy)
    whole = f"""COALESCE(NULLIF({query.dialect.trim_start.format(bare, "'0'")}, ''), '0')"""
    truths = [(f"{tidy} IN ('true', 'yes')", "'1'"), (f"{tidy} IN ('false', 'no')", "'0'")]
    return query.let(case([*truths, (_is_digits(query, bare), whole)], tidy))


def _without_zero_fraction(query: Query, text: str) -> str:
    cut = query.dialect.trim_end.format(text, "'0'")
    return query.let(case([(f"{cut} LIKE '%.'", f"SUBSTR({cut}, 1, LENGTH({cut}) - 1)")], text))


def _is_digits(query: Query, text: str) -> str:
    return f"""{text} <> '' AND {query.dialect.trim_start.format(text, "'0123456789'")} = ''"""


def _spellings(text: str) -> set[str]:
    """What is left of its usual spellings by a database that lowers only ASCII, or does not normalize."""
    typed = {each.strip() for each in (text, text.upper(), text.title(), text.capitalize())}
    typed |= {unicodedata.normalize("NFD", each) for each in typed}
    return {lowered for each in typed for lowered in (each.lower(), each.translate(_ASCII_LOWER)) if "\0" not in each}


def _among(query: Query, text: str, words: Iterable[str]) -> str:
    return f"{text} IN ({', '.join(map(query.dialect.quote_text, sorted(words)))})"
