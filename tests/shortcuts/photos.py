"""Generated scenes, and the nuisances that a source may leave on them."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from attrstudio.images.picture import Picture


def scene(seed):
    """Shapes of many colours and sizes, with something black and something white."""
    random = np.random.default_rng(seed)
    size = int(random.integers(150, 190)), int(random.integers(110, 140))
    image = Image.fromarray(random.integers(40, 220, (3, 4, 3), np.uint8)).resize(
        size, Image.Resampling.BICUBIC
    )
    for colour in [*map(tuple, random.integers(20, 235, (14, 3))), (5, 5, 5), (245, 245, 245)]:
        centre, radii = random.uniform(0.05, 0.95, 2) * size, random.uniform(9, 22, 2)
        ImageDraw.Draw(image).ellipse([*centre - radii, *centre + radii], colour)
    return image


def picture(image, name="photo"):
    return Picture.from_pixels(np.array(image.convert("RGB")), name)


def mapped(function):
    return lambda image: Image.fromarray(function(np.array(image, float)).clip(0, 255).astype(np.uint8))


def compressed(image, quality=12):
    image.save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(buffer)


def framed(image):
    return ImageOps.expand(image, 12, "white")


def with_banner(image):
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, image.height - 20, image.width, image.height), "navy")
    pen.text((4, image.height - 10), f"No. {image.width}", "white", anchor="lm")
    return image


def stamped(image):
    corner = image.width - 5, image.height - 5
    ImageDraw.Draw(image).text(corner, "agency", "white", anchor="rd", stroke_width=1, stroke_fill="black")
    return image


def watermarked(image):
    lettered = image.copy()
    centre = image.width / 2, image.height / 2
    ImageDraw.Draw(lettered).text(centre, "PROOF", "white", anchor="mm", font_size=image.width / 4)
    return Image.blend(image, lettered, 0.2)


def on_backdrop(image, colour="white"):
    random = np.random.default_rng(image.size)
    centre, radii = random.uniform(0.4, 0.6, 2) * image.size, random.uniform(0.2, 0.33, 2) * image.size
    ImageDraw.Draw(thing := Image.new("L", image.size)).ellipse([*centre - radii, *centre + radii], 255)
    return Image.composite(image, Image.new("RGB", image.size, colour), thing)


def _vignetted(rgb):
    down, across = np.ogrid[-1 : 1 : len(rgb) * 1j, -1 : 1 : rgb.shape[1] * 1j]
    return rgb * (1 - 0.4 * (down**2 + across**2))[..., None]


def _grainy(rgb):
    return rgb + np.random.default_rng(int(rgb.sum())).normal(0, 8, (*rgb.shape[:2], 1))


# Each with its kind, and words that its sentence must hold.
NUISANCES = {
    "shrunk": (lambda image: image.reduce(3), "size", "pixels long"),
    "square": (lambda image: ImageOps.fit(image, (150, 150)), "shape", "square"),
    "blurred": (lambda image: image.filter(ImageFilter.GaussianBlur(1.5)), "sharpness", "blurred"),
    "enlarged": (lambda image: image.reduce(3).resize(image.size), "sharpness", "enlarged"),
    "compressed": (compressed, "compression", "about 12"),
    "cropped jpeg": (lambda image: compressed(image).crop((3, 5, *image.size)), "compression", "about 12"),
    "grainy": (mapped(_grainy), "grain", "grainy"),
    "framed": (framed, "border", "white border"),
    "letterboxed": (
        lambda image: ImageOps.expand(image, (0, 25)),
        "border",
        "black bar at the top and the bottom",
    ),
    "banner": (with_banner, "border", "bar at the bottom"),
    "vignetted": (mapped(_vignetted), "vignette", "corners"),
    "stamped": (stamped, "mark", "bottom right"),
    "watermarked": (watermarked, "mark", "middle"),
    "grey": (ImageOps.grayscale, "greyscale", "black and white"),
    "sepia": (
        lambda image: ImageOps.colorize(image.convert("L"), "#281400", "#fff0c8"),
        "greyscale",
        "toned",
    ),
    "warm": (mapped(lambda rgb: rgb * (1, 1, 0.75)), "cast", "yellow"),
    "cool": (mapped(lambda rgb: np.maximum(rgb, (0, 0, 45))), "cast", "blue"),
    "dim": (mapped(lambda rgb: rgb / 2), "exposure", "dim"),
    "faded": (mapped(lambda rgb: 90 + 0.6 * rgb), "exposure", "faded"),
    "burnt": (mapped(lambda rgb: rgb * 1.6), "exposure", "overexposed"),
    "studio": (on_backdrop, "background", "plain backdrop"),
}
