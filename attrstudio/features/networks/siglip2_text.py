"""The text tower of SigLIP 2 (Tschannen et al. 2025), whose vectors share the picture tower's space."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.feature_store import user_store
from attrstudio.features.networks.runtime import Inputs, Network
from attrstudio.features.networks.siglip2 import SIGLIP2, WIDTH, encoder

if TYPE_CHECKING:
    from attrstudio.features.networks.transformer import Builder

# Its weights are in the picture tower's file, so all that it adds is the tokenizer.
SIGLIP2_TEXT = replace(
    SIGLIP2,
    name="siglip2-text",
    title="SigLIP 2's tokenizer",
    measures="Lets words be compared with pictures.",
    version=1,
    sha256="cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
    download_bytes=34_363_039,
    filename="tokenizer.json",
    needs=(SIGLIP2.name,),
    packages=("tokenizers",),
)
TOKENS = 64  # it was trained on texts padded to this length, and attends to the padding too
# A word may be a noun or an adjective, so there are prompts for both.
PROMPTS = ("{}", "a photo of {}.", "a photo of something {}.", "a close-up of a {} object.")
_EXAMPLES = (
    "lantern",
    "a photo of a heron.",
    "a close-up of a smooth violet jug.",
    "two children, in raincoats, wait for the number 14 bus outside an old library at dusk",
)


def unit(vectors: Array) -> Array:
    """Float32 vectors of length 1 along the last axis. Zero stays zero."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-12))


@cache
def _tokenizer() -> Any:
    path = SIGLIP2_TEXT.verified_file()
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(str(path))  # which sets the padding
    tokenizer.truncation = Truncation(TOKENS)
    return tokenizer.compile()


def _plain(text: str) -> str:
    """As the texts were in training: lower case, valid Unicode, single spaces."""
    return " ".join(text.encode(errors="replace").decode().lower().split())


def _tokens(text: str) -> Array:
    return np.array(_tokenizer().encode(_plain(text)).ids)


def _inputs(tokens: Array) -> Inputs:
    from safetensors import safe_open

    with safe_open(SIGLIP2.file(), "numpy") as file:
        table = file.get_slice("text_model.embeddings.token_embedding.weight")  # 786 MB, so read by the row
        return {"tokens": np.vstack([table[token : token + 1] for token in tokens.tolist()])}


def _assemble(build: "Builder") -> list[str]:
    positions = build.tensor("text_model.embeddings.position_embedding.weight")
    x = encoder(build, build.op("Add", build.input("tokens"), positions), "text_model")
    last = build.norm(build.op("Gather", x, np.array([-1])), build.layer("text_model.final_layer_norm"))
    return [build.linear(last, build.layer("text_model.head"))]


_NETWORK = Network(
    SIGLIP2_TEXT, _assemble, _inputs, lambda: list(map(_tokens, _EXAMPLES)), exact_steps=2, weights=SIGLIP2
)


def run_siglip2_text(text: str, *, exact: bool = False) -> Array:
    """768 float16 values, not scaled to unit length. What follows the 63rd token is left out."""
    return _NETWORK.run(_tokens(text), exact=exact)[0][0]


def text_vectors(texts: Iterable[str]) -> Array:
    """Texts × 768 float32 unit vectors. They are kept in the user's store, so a text is encoded only once."""
    store, vectors = user_store(), []
    for text in map(_plain, texts):
        key = f"{hashlib.sha256(text.encode()).hexdigest()[:40]}-{SIGLIP2_TEXT.name}-{SIGLIP2_TEXT.version}"
        if (arrays := store.get(key)) is None:
            store.put(key, arrays := {"vector": run_siglip2_text(text)})
        vectors.append(arrays["vector"])
    return unit(np.reshape(vectors, (-1, WIDTH)))


def word_vector(words: str) -> Array:
    """A float32 unit vector of 768 for a word or a few: the mean over several prompts that hold them."""
    return unit(text_vectors(prompt.format(words.strip()) for prompt in PROMPTS).mean(axis=0))
