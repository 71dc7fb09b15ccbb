import numpy as np
import pytest

from tests.kernels.lookup import compiled

RANDOM = np.random.default_rng(0)


def test_row_products_are_a_matrix_product():
    rows, slots = RANDOM.integers(-127, 128, (9, 50), np.int8), np.array([7, 0, 7, 3])
    directions = RANDOM.normal(size=(3, 37)).astype(np.float32)
    assert compiled("row_products")(rows, slots, directions) == pytest.approx(
        directions @ rows[slots, :37].T, abs=0.001
    )


def test_packed_products_are_those_of_the_unpacked_values():
    values, direction = (
        RANDOM.integers(0, 16, (3, 4, 50), np.uint8),
        RANDOM.normal(size=50).astype(np.float32),
    )
    packed = 16 * values[..., :25] + values[..., 25:]
    assert compiled("packed_products")(packed, direction) == pytest.approx(values @ direction, abs=0.001)
