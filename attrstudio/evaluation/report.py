"""One HTML file that holds everything about an evaluation, and loads nothing else."""

import base64
import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import jinja2
import numpy as np
from PIL import Image

from attrstudio.attributes.contract import Swatch
from attrstudio.attributes.shortcuts.kinds import Shortcut
from attrstudio.attributes.summary import shortcut_remedy_text, wrong_labels_text
from attrstudio.base.arrays import Array
from attrstudio.base.atomic import atomic_file
from attrstudio.base.errors import UnreadableImage
from attrstudio.base.folders import resource
from attrstudio.evaluation.difference import disagreements
from attrstudio.evaluation.evaluate import Case, Result
from attrstudio.evaluation.manifest import software
from attrstudio.evaluation.seeds import SeedRuns
from attrstudio.evaluation.tables import Compared, Row, results_table
from attrstudio.images.overlay import OverlayStyle
from attrstudio.images.picture import Picture

_MISTAKES = 8  # of each kind


def _embedded(rgb: Array, kind: str = "jpeg") -> str:
    buffer = io.BytesIO()
    Image.fromarray(rgb).save(buffer, kind, quality=85)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _points(curve: tuple[Array, Array]) -> str:
    """A curve in the unit square, as the points of an SVG polyline that is 100 wide."""
    return " ".join(dict.fromkeys(f"{100 * x:.1f},{100 - 100 * y:.1f}" for x, y in zip(*curve, strict=True)))


def _examples(shortcut: Shortcut) -> list[str]:
    """Those of its pictures that still lie where they did, unchanged."""
    found = []
    for digest, path in zip(shortcut.examples, shortcut.example_paths, strict=False):
        with suppress(UnreadableImage):
            found.append(_embedded(Picture(digest, Path(path)).pixels(240)))
    return found


def _patches(swatch: Swatch, most: int) -> str:
    return _embedded(np.hstack(list(swatch.patches[:most])).astype(np.uint8), "png")


def write_report(
    rows: Sequence[Row], compared: Sequence[Compared], sheet: Array, style: OverlayStyle, path: Path
) -> None:
    """The first run is shown in full, and the other rows stand beside it in the table and the curves."""

    def thumbnail(case: Case, left: Case | None = None) -> str:
        """Its overlay, beside the plain picture or another run's overlay."""
        try:
            rgb, models = case.picture.pixels(240), (left.model if left else None, case.model)
            halves = [model.detect(case.picture).overlay(rgb, style) if model else rgb for model in models]
            return _embedded(np.hstack(halves))
        except UnreadableImage:
            return ""

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "points": _points,
        "thumbnail": thumbnail,
        "patches": _patches,
        "examples": _examples,
        "remedy": shortcut_remedy_text,
        "wrong_labels": wrong_labels_text,
    }
    first, *others = (row for row in rows if isinstance(row, Result))
    rival = others[0] if others else None
    gains = {step.key: step.gain for step in first.attribute.history[-1].activations}
    active = (cue for cue in first.attribute.model.cues if cue.active)
    page = environment.from_string(resource("report/report.html").read_text(encoding="utf-8")).render(
        results=[row for row in rows if not isinstance(row, SeedRuns)],
        table=results_table(rows),
        has_curves=[not isinstance(row, SeedRuns) for row in rows],
        compared=compared,
        rival=rival,
        disagreements=disagreements(first.evaluation, rival.evaluation)[:_MISTAKES] if rival else (),
        attribute=first.attribute,
        active=sorted(active, key=lambda cue: -gains.get(cue.key, 0)),
        evaluation=first.evaluation,
        mistakes=zip(
            ("False alarms", "Misses"), first.evaluation.mistakes(first.evaluation.threshold), strict=True
        ),
        most=_MISTAKES,
        sheet=_embedded(sheet),
        settings=asdict(first.attribute.settings),
        software=software(),
    )
    with atomic_file(path) as file:
        file.write(page.encode(errors="replace"))
