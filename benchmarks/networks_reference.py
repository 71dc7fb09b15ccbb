"""The networks in the transformers library, on PyTorch. This runs without attrstudio.

    python benchmarks/networks_reference.py values DINOV2 SIGLIP2 tests/data

writes the picture and the values that the tests compare with. DINOV2 and SIGLIP2 are the files of weights.
benchmarks/networks.py runs `speed`.
"""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image, ImageDraw


def load(name, path):
    """Each configuration is the library's default but for what the published config.json changes."""
    if name == "dinov2":
        config = transformers.Dinov2Config(
            hidden_size=384, num_attention_heads=6, image_size=518, patch_size=14
        )
        return transformers.Dinov2Model.from_pretrained(Path(path).parent, config=config).eval()
    config = transformers.SiglipVisionConfig()
    return transformers.SiglipVisionModel.from_pretrained(Path(path).parent, config=config).eval()


def pixel_values(name, pictures):
    """From uint8 pictures of one size, which for DINOv2 is already a multiple of 14."""
    if name == "dinov2":
        mean, spread = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    else:
        mean = spread = 0.5
        pictures = [Image.fromarray(rgb).resize((224, 224), Image.Resampling.BILINEAR) for rgb in pictures]
    pixels = (np.stack(pictures) / np.float32(255) - np.float32(mean)) / np.float32(spread)
    return torch.from_numpy(pixels).permute(0, 3, 1, 2)


def shapes():
    """A 280 × 210 picture of discs and lines on a gradient."""
    random = np.random.default_rng(0)
    y, x = np.mgrid[:210, :280]
    image = Image.fromarray(np.dstack([x * 0.9, y, 200 - y // 2]).astype(np.uint8))
    draw = ImageDraw.Draw(image)
    for radius in range(60, 2, -2):
        x, y, other_x, other_y = random.integers(0, (280, 210, 280, 210)).tolist()
        draw.circle((x, y), radius, tuple(random.integers(0, 256, 3).tolist()))
        draw.line((x, y, other_x, other_y), tuple(random.integers(0, 256, 3).tolist()), 2)
    return image


@torch.inference_mode()
def values(options):
    shapes().save(options.folder / "networks.png", optimize=True)
    rgb = np.array(shapes())
    dino, siglip = load("dinov2", options.dinov2), load("siglip2", options.siglip2)
    first = dino(pixel_values("dinov2", [rgb]), output_hidden_states=True)
    second = siglip(pixel_values("siglip2", [rgb]))
    head = getattr(siglip, "vision_model", siglip).head
    found = {
        "dinov2.middle": dino.layernorm(first.hidden_states[6])[0, 1:].reshape(15, 20, -1)[::5, ::5],
        "dinov2.late": first.last_hidden_state[0, 1:].reshape(15, 20, -1)[::5, ::5],
        "dinov2.pooled": first.pooler_output[0],
        "siglip2.pooled": second.pooler_output[0],
        "siglip2.cells": head(second.last_hidden_state[0, :, None]).reshape(14, 14, -1)[::5, ::5],
    }
    np.savez(options.folder / "networks.npz", **{name: value.half().numpy() for name, value in found.items()})


def speed(options):
    """Prints pictures per second for each way to use the cores."""
    model, pictures, rates = load(options.name, options.weights), np.load(options.pictures), {}

    @torch.inference_mode()
    def run(batch):
        model(pixel_values(options.name, batch))

    for workers, size in (1, 1), (1, 8), (options.cores, 1), (options.cores, 4):
        threads = options.cores // workers
        batches = [pictures[start : start + size] for start in range(0, len(pictures), size)]
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(threads,)) as pool:
            list(pool.map(run, batches[:workers]))
            start = time.perf_counter()
            list(pool.map(run, batches))
            seconds = time.perf_counter() - start
        rates[f"{workers} × {threads} threads, batches of {size}"] = len(pictures) / seconds
    print(json.dumps(rates))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for run, arguments in (
        (values, {"dinov2": Path, "siglip2": Path, "folder": Path}),
        (speed, {"name": str, "weights": Path, "pictures": Path, "cores": int}),
    ):
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        for name, kind in arguments.items():
            command.add_argument(name, type=kind)
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options.run(options)


if __name__ == "__main__":
    main()
