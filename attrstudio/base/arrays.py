"""The array type of our annotations and files."""

from typing import TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray
