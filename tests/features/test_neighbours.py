import numpy as np

from attrstudio.features.neighbours import nearest


def points(count):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(count, 4)) @ random.normal(size=(4, 16))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    return vectors, np.argsort(-(vectors @ vectors.T), axis=1)[:, 1:]


def test_a_small_set_is_searched_exactly_and_a_tiny_one_is_padded():
    vectors, order = points(100)
    assert (nearest(vectors, 5, 32, 4)[0] == order[:, :5]).all()
    places, cosines = nearest(vectors[:2], 3, 32, 4)
    assert places[:, 0].tolist() == [1, 0] and np.isneginf(cosines[:, 1:]).all()
    assert nearest(vectors[:0], 3, 32, 4)[0].shape == (0, 3)


def test_a_large_set_gets_nearly_all_true_neighbours_once_each():
    vectors, order = points(1001)
    places, cosines = nearest(vectors, 5, 32, 4)
    assert (places[:, :, None] == order[:, None, :5]).sum() > 0.95 * places.size
    assert all(len({own, *row}) == 6 for own, row in enumerate(places.tolist()))
    assert np.allclose(cosines, np.einsum("nd,nkd->nk", vectors, vectors[places]), atol=1e-5)
