from pathlib import Path

import numpy as np
import pytest

from attrstudio.base.folders import resource
from attrstudio.features.networks import siglip2_text, weights
from attrstudio.features.networks.siglip2_text import run_siglip2_text, text_vectors, unit, word_vector
from attrstudio.features.vocabulary import distinctive, listed_vectors, listed_words, resembles

TEXTS = [word.text for word in listed_words()]


def showing(count, seed=0, **strengths):
    """Noise that leans towards some words."""
    vectors = distinctive(listed_vectors())
    noise = unit(np.random.default_rng(seed).normal(size=(count, 768)))
    return noise + sum(strength * vectors[TEXTS.index(word)] for word, strength in strengths.items())


def test_a_text_is_encoded_once_whatever_its_case_and_spacing(monkeypatch):
    encoded = []
    monkeypatch.setattr(
        siglip2_text, "run_siglip2_text", lambda text: encoded.append(text) or np.arange(768.0)
    )
    vectors = text_vectors(["Made-up  word \udc80", " made-up WORD \udc80"])
    assert encoded == ["made-up word ?"]
    assert vectors == pytest.approx(np.tile(np.arange(768) / np.linalg.norm(np.arange(768)), (2, 1)))
    assert text_vectors([]).shape == (0, 768)


def test_the_shipped_vectors_are_those_of_the_listed_words():
    assert np.load(resource("vocabulary/vectors.npz"))["words"].tolist() == TEXTS
    assert len(set(TEXTS)) == len(listed_vectors())


def test_it_names_what_only_the_positives_have():
    words = resembles(showing(30, mossy=0.3, chair=0.3), showing(30, 1, chair=0.3, purple=0.3))
    assert words[0] == "mossy"
    assert not {"chair", "purple"} & set(words)


def test_a_thing_comes_first_only_if_it_is_clearly_better():
    assert resembles(showing(30, rusty=0.3, giraffe=0.33), showing(30, 1))[0] == "rusty"
    assert resembles(showing(30, rusty=0.15, giraffe=0.4), showing(30, 1))[0] == "giraffe"


def test_it_says_one_of_several_words_that_mean_the_same():
    assert len({"plaid", "tartan"} & set(resembles(showing(30, plaid=0.3, tartan=0.3), showing(30, 1)))) == 1


def test_the_regions_decide_between_words_that_fit_the_pictures_alike():
    sides = showing(30, velvet=0.3, foggy=0.3), showing(30, 1)
    for word in "velvet", "foggy":
        assert resembles(*sides, showing(30, 2, **{word: 0.5}))[0] == word


def test_it_is_silent_where_the_sides_differ_by_chance():
    assert sum(bool(resembles(showing(20, seed), showing(40, seed + 50))) for seed in range(30)) <= 2
    assert (
        resembles(showing(1, mossy=1), showing(30)) == resembles(np.ones((5, 768)), np.ones((5, 768))) == ()
    )


@pytest.mark.deep
def test_the_text_tower_agrees_with_the_transformers_library():
    """The values are SiglipTextModel's `pooler_output`, for texts padded or cut to 64 tokens."""
    weights.obtain(["siglip2-text"])
    reference = np.load(Path(__file__).parent.parent / "data" / "texts.npz")
    texts, expected = reference["texts"].tolist(), reference["vectors"]
    exact = np.array([run_siglip2_text(text, exact=True) for text in texts])
    assert exact == pytest.approx(expected, rel=0.002, abs=0.002)
    assert (text_vectors(texts) * unit(expected)).sum(axis=1).min() > 0.99
    assert word_vector("Mossy") @ listed_vectors()[TEXTS.index("mossy")] > 0.999
