"""Narrows the many types of Parquet and of databases to a snapshot's few."""

import json
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from decision_audit.intake.writer import TIMESTAMP, Conversion


def conversion_for(found: set[pa.DataType]) -> Conversion:
    """For a column that has these types in the table's parts."""
    narrowed = {_narrowed(kind) for kind in found if not types.is_null(kind)}
    if len(narrowed) == 1:
        common = narrowed.pop()
    elif narrowed <= {pa.int64(), pa.float32(), pa.float64()}:
        common = pa.float64()
    else:
        common = TIMESTAMP if narrowed == {pa.date32(), TIMESTAMP} else pa.string()
    return AS_TEXT if common == pa.string() else Conversion(common, partial(_cast, kind=common))


def text_of(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.hex()
    return json.dumps(value, default=text_of) if isinstance(value, list | dict) else str(value)


def _narrowed(kind: pa.DataType) -> pa.DataType:
    if types.is_dictionary(kind):
        return _narrowed(kind.value_type)
    if types.is_integer(kind) or (types.is_decimal(kind) and kind.scale <= 0):
        return pa.int64()
    if kind in (pa.float16(), pa.float32()):
        return pa.float32()
    if types.is_floating(kind) or types.is_decimal(kind) or types.is_duration(kind):
        return pa.float64()
    if types.is_date(kind):
        return pa.date32()
    if types.is_timestamp(kind):
        return TIMESTAMP
    return kind if types.is_boolean(kind) else pa.string()


def _cast(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    if types.is_duration(cells.type):
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[cells.type.unit]
        cells = pc.divide(cells.cast(pa.int64()).cast(pa.float64(), safe=False), per_second)
    if types.is_decimal(cells.type) and kind != pa.int64():
        # Arrow's direct cast can miss the nearest float.
        cells = cells.cast(pa.string())
    cells = cells.cast(kind, safe=kind != TIMESTAMP)
    if types.is_floating(kind) and pc.any(undefined := pc.is_nan(cells)).as_py():
        return pc.if_else(undefined, None, cells)
    return cells


def _as_text(cells: pa.Array) -> pa.Array:
    if not isinstance(cells.type, pa.BaseExtensionType):
        try:
            return cells.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            pass  # Lists, structs, and bytes that are not text.
    return pa.array(map(text_of, cells.to_pylist()), pa.string())


AS_TEXT = Conversion(pa.string(), _as_text)
