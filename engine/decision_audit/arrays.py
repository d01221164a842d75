"""Names for the engine's arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Codes = NDArray[np.uint8]  # (rows, features): each value's bin or level; see `data.features`
