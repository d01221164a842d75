"""Which rows were treated, and which were controls."""

from dataclasses import dataclass

import numpy as np

from decision_audit.arrays import Integers
from decision_audit.data.values import Labels, label_key
from decision_audit.errors import InputError
from decision_audit.names import listing
from decision_audit.schema.request import Columns

CONTROL, TREATED, OTHER_ARM, NO_ARM = 0, 1, 2, 3


@dataclass(frozen=True)
class Arms:
    control: str
    treated: str
    others: list[str]


def find_arms(labels: Labels, columns: Columns, title: str) -> tuple[Arms, Integers]:
    """The arms' labels, and each row's arm."""
    keys, shown = labels.keys.to_pylist(), labels.shown.to_pylist()
    found = f"`{columns.treatment}` in {title} holds {listing(sorted(shown)) or 'no values'}"
    if len(keys) < 2:
        raise InputError("single_arm", f"An audit needs treated rows and control rows, but {found}.")

    named = {}
    for role, label in (("control", columns.control), ("treated", columns.treated)):
        if label is not None:
            if label_key(label) not in keys:
                raise InputError("unknown_label", f"`{role}` is `{label}`, but {found}.")
            named[role] = keys.index(label_key(label))
    if not named and sorted(keys) == ["0", "1"]:
        named["control"] = keys.index("0")
    if not named or (len(named) == 1 and len(keys) > 2):
        wanted = "`control` and `treated`" if len(keys) > 2 else "`control`"
        raise InputError("arms_unnamed", f"{found}. Say which to compare with {wanted}.")
    control = named["control"] if "control" in named else 1 - named["treated"]
    treated = named.get("treated", 1 - control)
    if control == treated:
        raise InputError("single_arm", "`control` and `treated` name the same arm.")

    arm_of_label = np.full(len(keys) + 1, OTHER_ARM, np.int8)
    arm_of_label[[control, treated, -1]] = CONTROL, TREATED, NO_ARM
    others = [label for index, label in enumerate(shown) if index not in (control, treated)]
    return Arms(shown[control], shown[treated], others), arm_of_label[labels.codes]
