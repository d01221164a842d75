"""Looks at every cell of a column of text, batch by batch, and keeps what decides its type."""

from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from decision_audit.intake.cells import MISSING_WORDS, is_value, shapes_of
from decision_audit.intake.date_spellings import Order, date_conversion, is_date, needs_order
from decision_audit.intake.writer import Conversion


@dataclass
class Survey:
    """Batches may be added from several threads: every change is one atomic step, in one direction."""

    is_text: bool = False
    shapes: set[str] = field(default_factory=set)
    missing_words: set[str] = field(default_factory=set)
    failed_orders: set[Order] = field(default_factory=set)

    def add(self, cells: pa.Array) -> None:
        if self.is_text:
            return
        shapes = set(shapes_of(cells).to_pylist())
        missing = {shape for shape in shapes if shape.lower() in MISSING_WORDS}
        shapes -= missing
        if not all(map(is_value, shapes - self.shapes)):
            self.is_text = True
            return
        self.shapes.update(shapes)
        self.missing_words.update(missing)
        if all(map(is_date, shapes)) and needs_order(shapes):
            for order in ORDERS - self.failed_orders:
                try:
                    date_conversion(shapes, order).apply(_without(missing, cells))
                except pa.ArrowInvalid:
                    self.failed_orders.add(order)

    @property
    def is_empty(self) -> bool:
        return not (self.is_text or self.shapes or self.missing_words)

    def skipping_missing(self, conversion: Conversion) -> Conversion:
        return Conversion(
            conversion.type, lambda cells: conversion.apply(_without(self.missing_words, cells))
        )


ORDERS: frozenset[Order] = frozenset({"dmy", "mdy"})


def _without(words: set[str], cells: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(cells, pa.array(words)), None, cells) if words else cells
