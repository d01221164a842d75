"""Refusals for input past the stated limits."""

from decision_audit.errors import InputError
from decision_audit.schema.intake import IntakeLimits

_FREE_EXPANSION = 16 * 2**20


def check_size(size: int, limits: IntakeLimits) -> None:
    if size > limits.max_unpacked_bytes:
        raise InputError("too_large", f"The data is over the limit of {limits.max_unpacked_bytes:,} bytes.")


def check_expansion(packed: int, unpacked: int, limits: IntakeLimits) -> None:
    check_size(unpacked, limits)
    if unpacked > _FREE_EXPANSION + packed * limits.max_expansion:
        raise InputError(
            "too_large",
            f"The file unpacks to over {limits.max_expansion:,} times its size. If that is right, send it as "
            "plain CSV or Parquet.",
        )


def check_width(columns: int, limits: IntakeLimits) -> None:
    if columns > limits.max_columns:
        raise InputError("too_many_columns", f"The table has {columns:,} columns; the limit is {limits.max_columns:,}.")


def check_line(size: int, line: int, limits: IntakeLimits) -> None:
    if size > limits.max_line_bytes:
        raise InputError(
            "line_too_long",
            f"Line {line:,} is over the limit of {limits.max_line_bytes:,} bytes, or opens a quote that does "
            "not close.",
        )
