"""Finds each person of a list in another table. What the ids leave open is asked, never guessed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from decision_audit.arrays import Floats, Integers, Mask
from decision_audit.data.identifiers import as_text_keys
from decision_audit.data.tables import TableReader
from decision_audit.data.values import as_numbers, name_rows, read_outcome, require
from decision_audit.deployment.campaign import Campaign
from decision_audit.errors import InputError
from decision_audit.names import has_column
from decision_audit.preflight import FEWEST_ROWS
from decision_audit.preflight_follow_up import absence_unexplained
from decision_audit.schema.follow_up import FollowUpRequest
from decision_audit.wording import percent

MANY_ZEROS = 0.2


def join_outcomes(
    campaign: Campaign, reader: TableReader, names: list[str], options: FollowUpRequest
) -> dict[str, Floats]:
    """Each outcome in the list's order, NaN where it is unknown. The ineligible need none."""
    row, unknown = _find(campaign, reader)
    if len(unknown) and not options.ignore_unknown_ids:
        raise InputError(
            "unknown_ids",
            f"The id is blank or not on the list in {name_rows(unknown)} of {reader.title}, so it cannot be known what "
            "those people were sent. If they were no part of the campaign, set `ignore_unknown_ids`.",
        )
    found, outcomes = (row >= 0) & campaign.eligible, {}
    _check_same_decisions(campaign, reader, row, found)
    for name in names:
        values = outcomes[name] = np.full(len(row), np.nan)
        values[found] = read_outcome(reader, name, row[found])
        absent = np.isnan(values) & campaign.eligible
        if absent.any() and options.absent_means_zero is None:
            raise absence_unexplained(f"{absent.sum():,}", f"`{name}`", len(row))
        if options.absent_means_zero:
            values[absent] = 0
    _check_not_only_buyers(outcomes[names[0]], names[0], campaign.terms.zero_share)
    return outcomes


def _check_same_decisions(campaign: Campaign, reader: TableReader, row: Integers, found: Mask) -> None:
    """Another list of the same people has other flips. Only a table that still has its `treat` can show that."""
    if has_column("treat", reader.names) and not has_column("treat", campaign.terms.request.columns.features):
        treat = as_numbers(reader.column("treat").take(row[found]))[0]
        message = (
            f"`treat` in {{rows}} of {reader.title} is not what was decided. Is this the list or the deployment that "
            "was used, with the features as they were then? If the column means something else, leave it out."
        )
        require(treat != 1 - (campaign.arm[found] > 0), row[found], "other_decisions", message)


def _check_not_only_buyers(values: Floats, name: str, zero_share: float) -> None:
    if zero_share >= MANY_ZEROS and np.count_nonzero(~np.isnan(values)) >= FEWEST_ROWS and not np.any(values == 0):
        raise InputError(
            "only_buyers",
            f"`{name}` was zero for {percent(zero_share)} of the audit's people, and is for nobody here. From buyers "
            "alone, it cannot be known what was delivered. Everyone who was decided on must count, if only as zero.",
        )


def join_table(campaign: Campaign, reader: TableReader) -> Integers:
    """Each person's row in the table that was scored."""
    row = _find(campaign, reader)[0]
    message = f"The people in {{rows}} of the list are not in {reader.title}, so their features cannot be known."
    require(row >= 0, np.arange(len(row)), "unknown_ids", message)
    return row


def _find(campaign: Campaign, reader: TableReader) -> tuple[Integers, Integers]:
    """Each person's row, or -1, and the rows that are nobody's."""
    name = str(campaign.terms.request.columns.id)
    listed, given = campaign.ids, reader.identifiers(name)
    if listed.equals(given):
        return np.arange(len(listed)), np.arange(0)
    if listed.type != given.type or not pa.types.is_integer(listed.type):
        listed, given = as_text_keys(listed), as_text_keys(given)
    person = pc.index_in(given, listed, skip_nulls=True).fill_null(-1).to_numpy()
    known, unknown = np.flatnonzero(person >= 0), np.flatnonzero(person < 0)
    row = np.full(len(listed), -1)
    row[person[known[::-1]]] = known[::-1]
    if len(unknown):
        _check_spelling(listed.filter(row < 0), given.take(unknown), name, reader.title)
    if not len(known):
        raise InputError("unknown_ids", f"No `{name}` in {reader.title} is on the list. Is it this campaign's table?")
    message = (
        f"The id `{name}` repeats in {{rows}} of {reader.title}. It cannot be known whether those rows are copies or "
        "add up, so give one row for each person."
    )
    require(row[person[known]] == known, known, "repeated_id", message)
    return row, unknown


def _check_spelling(absent: pa.Array, unknown: pa.Array, name: str, title: str) -> None:
    """Left out as strangers, people whose ids a spreadsheet has changed would count as having bought nothing."""

    def loosely(ids: pa.Array) -> pa.Array:
        return pc.utf8_ltrim(pc.utf8_lower(pc.utf8_trim_whitespace(as_text_keys(ids))), "0")

    twin = pc.index_in(loosely(unknown), loosely(absent), skip_nulls=True)
    if twin.null_count < len(twin):
        first = pc.index(twin.is_valid(), True).as_py()
        raise InputError(
            "ids_respelled",
            f"`{name}` has `{str(unknown[first])[:60]}` in {title} where the list has "
            f"`{str(absent[twin[first].as_py()])[:60]}`, and it cannot be known that those are one person. Export the "
            "ids as text, with their leading zeros and their case.",
        )
