"""What models and findings look like in a notebook. All text is escaped, and takes the page's colour."""

import base64
import io
from collections.abc import Iterable

import numpy as np
from markupsafe import Markup
from PIL import Image

from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import LearntCue
from attrstudio.attributes.summary import summary_text
from attrstudio.base.arrays import Array

_SIDE = 480  # pixels, so that a notebook stays small
_PLOT_WIDTH, _PLOT_HEIGHT = 216, 60
_ATTRIBUTE, _NEGATIVES = "#e8710a", "#8a8f98"


def png_of(rgb: Array) -> bytes:
    image = Image.fromarray(rgb)
    image.thumbnail((_SIDE, _SIDE))
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def picture_html(rgb: Array, caption: str) -> str:
    figure = Markup('<div><img src="data:image/png;base64,{}" alt="overlay"><div>{}</div></div>')
    return str(figure.format(base64.b64encode(png_of(rgb)).decode(), caption))


def text_html(text: str, below: Iterable[Markup] = ()) -> str:
    """The first line is the heading."""
    heading, _, rest = text.partition("\n")
    page = Markup('<div><b>{}</b><pre style="white-space:pre-wrap">{}</pre>{}</div>')
    return str(page.format(heading, rest, Markup().join(below)))


def attribute_html(attribute: Attribute) -> str:
    cues = [cue for cue in attribute.model.cues if cue.active and np.ptp([cue.foreground, cue.background])]
    legend = Markup('<div><b style="color:{}">■</b> attribute <b style="color:{}">■</b> negatives</div>')
    return text_html(
        summary_text(attribute), [*map(_plot, cues), legend.format(_ATTRIBUTE, _NEGATIVES) * bool(cues)]
    )


def _plot(cue: LearntCue) -> Markup:
    """The two distributions, as bars side by side."""
    width, highest = _PLOT_WIDTH / len(cue.foreground), max(cue.foreground.max(), cue.background.max())
    bar = Markup('<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>')
    bars = (
        bar.format((index + shift) * width, _PLOT_HEIGHT - height, 0.42 * width, height, colour)
        for shares, shift, colour in ((cue.foreground, 0, _ATTRIBUTE), (cue.background, 0.42, _NEGATIVES))
        for index, height in enumerate((shares / highest * _PLOT_HEIGHT).tolist())
    )
    plot = Markup(
        '<div style="display:inline-block;vertical-align:top;width:{0}px;margin:0 20px 10px 0">'
        '<div>{2}: {3}</div><svg width="{0}" height="{1}">{4}</svg>'
        '<div style="display:flex;justify-content:space-between;gap:8px;font-size:80%;opacity:.7">'
        "<span>{5}</span><span>{6}</span></div></div>"
    )
    return plot.format(_PLOT_WIDTH, _PLOT_HEIGHT, cue.group, cue.title, Markup().join(bars), *cue.ends)
