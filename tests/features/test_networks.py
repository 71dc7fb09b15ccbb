from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from PIL import Image
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from attrstudio.features.networks import runtime, weights
from attrstudio.features.networks.backbone import Backbone
from attrstudio.features.networks.dinov2 import DINOV2, dinov2_features, exact_dinov2_features, run_dinov2
from attrstudio.features.networks.quantised import balance, round_weights
from attrstudio.features.networks.runtime import Network, example_pictures, patches
from attrstudio.features.networks.siglip2 import run_siglip2, siglip2_features
from attrstudio.images.picture import Picture

WIDTH = 128
NOISE = np.random.default_rng(1).integers(0, 256, (32, 32, 3), np.uint8)
LAYERS = {
    "embed": (WIDTH, 48),
    "norm": (WIDTH,),
    **dict.fromkeys(("query", "key", "value", "out"), (WIDTH, WIDTH)),
    "first": (2 * WIDTH, WIDTH),
    "second": (WIDTH, 2 * WIDTH),
}


def cosines(a, b):
    a, b = a.astype(float), b.astype(float)
    return (a * b).sum(axis=-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


def toy_weights():
    """One block, whose norm makes a few channels huge, as those of trained networks do."""
    random, tensors = np.random.default_rng(0), {}
    for name, shape in LAYERS.items():
        tensors[f"{name}.weight"] = random.normal(0, shape[-1] ** -0.5, shape)
        tensors[f"{name}.bias"] = random.normal(0, 0.1, shape[0])
    tensors["norm.weight"] += 1
    tensors["norm.weight"][:3] *= 100
    for name in ("query", "key", "value", "first"):
        tensors[f"{name}.weight"][:, :3] /= 100
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}


def toy_inputs(rgb):
    return {"patches": patches(rgb / np.float32(64) - 2, 4)}


def toy_assemble(build):
    embed, norm, *attention, first, second = map(build.layer, LAYERS)
    x = build.attention(build.linear(build.input("patches"), embed), norm, *attention)
    return [build.mlp(x, norm, first, second)]


def toy_by_hand(rgb):
    tensors = toy_weights()

    def linear(name, x):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(x):
        return (x - x.mean(1)[:, None]) / x.std(1)[:, None] * tensors["norm.weight"] + tensors["norm.bias"]

    x = linear("embed", toy_inputs(rgb)["patches"].astype(float))
    heads = zip(*(np.hsplit(linear(name, norm(x)), 2) for name in ("query", "key", "value")), strict=True)
    x += linear("out", np.hstack([softmax(q @ k.T / 8, axis=1) @ v for q, k, v in heads]))
    hidden = linear("first", norm(x))
    return x + linear("second", hidden * (1 + erf(hidden / 2**0.5)) / 2)


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """`replace(toy)` is the same network in a new process."""
    save_file(toy_weights(), path := tmp_path / "toy.safetensors")
    monkeypatch.setattr(Backbone, "file", lambda self: path)
    monkeypatch.setattr(Backbone, "has_hash", lambda self, path: True)
    monkeypatch.setattr(runtime, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    return Network(
        replace(DINOV2, name="toy"), toy_assemble, toy_inputs, lambda: example_pictures(32), exact_steps=0
    )


def test_the_exact_graph_is_a_transformer(toy):
    assert toy.run(NOISE, exact=True)[0] == pytest.approx(toy_by_hand(NOISE), abs=0.005)


def test_the_8_bit_graph_stays_close_despite_huge_channels(toy):
    expected = toy_by_hand(NOISE)
    errors = [
        np.linalg.norm(
            replace(toy, backbone=replace(toy.backbone, version=n), exact_steps=n).run(NOISE, exact=False)[0]
            - expected
        )
        / np.linalg.norm(expected)
        for n in (0, 1, 2)
    ]
    assert 0.04 > errors[0] > errors[1] > 0.001 > errors[2]


def test_the_kept_graph_is_reused_and_built_again_if_damaged(toy, tmp_path):
    (first,) = toy.run(NOISE, exact=False)
    assert np.array_equal(replace(toy, assemble=pytest.fail).run(NOISE, exact=False)[0], first)
    (path,) = (tmp_path / "networks").iterdir()
    middle = len(whole := path.read_bytes()) // 2
    for damaged in whole[:middle], whole[:middle] + bytes(500) + whole[middle + 500 :]:
        path.write_bytes(damaged)
        assert np.array_equal(replace(toy).run(NOISE, exact=False)[0], first)
        assert np.array_equal(replace(toy, assemble=pytest.fail).run(NOISE, exact=False)[0], first)


def test_a_network_runs_where_its_graph_cannot_be_kept(toy, tmp_path):
    (tmp_path / "networks").touch()
    assert cosines(toy.run(NOISE, exact=False)[0], toy_by_hand(NOISE)).min() > 0.99


@pytest.mark.parametrize("provider", ["DmlExecutionProvider", "CUDAExecutionProvider"])
def test_only_direct_ml_runs_one_thread_at_a_time_and_without_memory_patterns(toy, monkeypatch, provider):
    seen = {}

    class Session:
        def __init__(self, graph, options, providers):
            self.get_providers = lambda: providers
            seen["patterns"] = options.enable_mem_pattern

        def run(self, names, inputs):
            seen["shared"] = not runtime._direct_ml_running.locked()
            return []

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [provider])
    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    toy.run(NOISE, exact=False)
    assert seen == dict.fromkeys(("patterns", "shared"), provider != "DmlExecutionProvider")


def test_rounded_weights_cannot_overflow_16_bits_in_pairs():
    exact = np.random.default_rng(0).normal(size=(64, 500)).astype(np.float32)
    exact[:, 0] = 0
    whole, steps = round_weights(exact)
    assert (np.abs(whole * steps - exact) <= steps * 0.501).all()
    pairs = whole.astype(int).reshape(32, 2, 500)
    worst = 255 * np.maximum(pairs.clip(min=0).sum(axis=1), -pairs.clip(max=0).sum(axis=1))
    assert 32000 < worst.max() < 2**15


def test_balancing_changes_no_result_and_centres_the_channels():
    random = np.random.default_rng(0)
    x = random.normal(size=(50, 6))
    before = random.normal(size=(6, 4)) * [1, 1, 1, 100], random.normal(size=4) + 5
    after = random.normal(size=(4, 3)), random.normal(size=3)
    between = x @ before[0] + before[1]
    new_before, new_after = balance(between, before, after)
    balanced = x @ new_before[0] + new_before[1]
    assert balanced @ new_after[0] + new_after[1] == pytest.approx(between @ after[0] + after[1])
    assert balanced.mean(axis=0) == pytest.approx(0, abs=1e-9)


@pytest.mark.deep
@pytest.mark.parametrize(("name", "run"), [("dinov2", run_dinov2), ("siglip2", run_siglip2)])
def test_features_agree_with_the_transformers_library(name, run):
    """benchmarks/networks_reference.py made the picture and the values, for every fifth cell."""
    weights.obtain([name])
    data = Path(__file__).parent.parent / "data"
    rgb, reference = np.array(Image.open(data / "networks.png")), np.load(data / "networks.npz")
    exact, rounded = vars(run(rgb, exact=True)), vars(run(rgb))
    for field in exact:
        expected = reference[f"{name}.{field}"]
        cells = np.s_[:] if field == "pooled" else np.s_[::5, ::5]
        assert exact[field][cells] == pytest.approx(expected, rel=0.002, abs=0.002)
        assert cosines(rounded[field][cells], expected).mean() > 0.98


@pytest.mark.deep
def test_a_picture_s_features_have_their_shapes_and_do_not_depend_on_other_pictures():
    weights.obtain(["dinov2", "siglip2"])
    rgb = np.tile(NOISE, (2, 8, 1))
    dino, siglip = (
        measure(Picture.from_pixels(rgb, "wide")) for measure in (dinov2_features, siglip2_features)
    )
    arrays = [*vars(dino).values(), *vars(siglip).values()]
    assert [a.shape for a in arrays] == [(10, 40, 384), (10, 40, 384), (384,), (768,), (14, 14, 768)]
    assert {a.dtype.name for a in arrays} == {"float16"}
    assert cosines(exact_dinov2_features(Picture.from_pixels(rgb, "wide")).late, dino.late).mean() > 0.98
    assert np.isfinite(run_siglip2(np.zeros((1, 1, 3), np.uint8)).cells).all()
    assert np.isfinite(run_dinov2(np.zeros((14, 14, 3), np.uint8)).late).all()
    assert np.array_equal(run_siglip2(rgb).cells, siglip.cells)
