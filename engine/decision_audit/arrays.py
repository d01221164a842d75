"""Names for the engine's arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# NumPy's own annotations lose the element type in `bincount`, `@` and `max`, so these two leave it open.
Floats = NDArray[Any]
Integers = NDArray[Any]
Mask = NDArray[np.bool_]
Codes = NDArray[np.uint8]  # (rows, features): each value's bin or level; see `data.features`
