"""Cross-validation. It is a file of its own because scikit-learn is slow to import."""

import numpy as np
from sklearn.model_selection import PredefinedSplit

from attrstudio.base.arrays import Array


def training_masks(folds: Array) -> list[Array]:
    """From each picture's fold: for each fold in turn, whether a picture is left to learn from."""
    return [np.isin(np.arange(len(folds)), rows) for rows, _ in PredefinedSplit(folds).split()]
