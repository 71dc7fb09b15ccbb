"""Remake vectors.npz from words.txt, with SigLIP 2's text tower. No picture has a part in it."""

from pathlib import Path

import numpy as np

from attrstudio.features.networks import weights
from attrstudio.features.networks.siglip2_text import SIGLIP2_TEXT, word_vector
from attrstudio.features.vocabulary import listed_words

weights.obtain([SIGLIP2_TEXT.name])
words = [word.text for word in listed_words()]
vectors = np.array([word_vector(word) for word in words])
# All texts have much in common, so 8 bits go further on what each adds to the mean.
mean = vectors.mean(axis=0)
steps = np.abs(vectors - mean).max(axis=1, keepdims=True) / 127
offsets = np.rint((vectors - mean) / steps).astype(np.int8)
np.savez_compressed(
    Path(__file__).with_name("vectors.npz"), words=words, mean=mean, steps=steps, offsets=offsets
)
