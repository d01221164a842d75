"""Every policy as a value per unit of outcome and a cost per treatment."""

import numpy as np

from decision_audit.arrays import Floats, Integers
from decision_audit.data.tables import TableReader
from decision_audit.data.values import read_numbers, require
from decision_audit.schema.policy import Policy, Profit, Threshold


def read_money(reader: TableReader, policy: Policy, rows: Integers) -> tuple[Floats, Floats]:
    def amounts(amount: float | str) -> Floats:
        if not isinstance(amount, str):
            return np.broadcast_to(float(amount), len(rows))
        numbers = read_numbers(reader, amount, rows)
        message = f"`{amount}` is negative in {{rows}} of {reader.title}."
        require(numbers >= 0, rows, "out_of_range", message)
        return numbers

    if isinstance(policy, Profit):
        return amounts(policy.value), amounts(policy.cost)
    return amounts(1), amounts(policy.threshold if isinstance(policy, Threshold) else 0)
