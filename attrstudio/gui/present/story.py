"""The steps of a presentation, and what each truthfully says of an attribute. For worker threads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps
from PySide6.QtGui import QImage

from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import Model, Report
from attrstudio.attributes.out_of_fold import out_of_fold
from attrstudio.attributes.recordings import one_frame_each
from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, counted
from attrstudio.cleaning.ranking import SUSPECT
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.evaluation.contact_sheet import spread
from attrstudio.features.networks import weights
from attrstudio.gui.common.pixels import VIEW_SIDE, shown_pixels, to_image
from attrstudio.gui.common.widgets import plural
from attrstudio.gui.plots.live import leading_cue
from attrstudio.gui.present.slide import Gallery, Photo, Plots, Slide, Verdict
from attrstudio.images.find import Skipped, attempt
from attrstudio.images.overlay import OverlayStyle
from attrstudio.images.picture import Picture

T = TypeVar("T")
_EXAMPLES, _WATCHED, _MOMENTS, _SCORED, _CANDIDATES, _DOUBTED = 9, 6, 9, 20, 16, 8  # the most of each
_PART = 0.04, 0.7  # of a picture's area
_SIDE, _CROP = 640, 400  # pixels


@dataclass(frozen=True)
class Material:
    """What the window knows of the attribute that is presented."""

    name: str
    settings: LearnSettings
    given: LabelledSet  # what it was or is being learnt from, as far as the project has it
    others: tuple[Picture, ...]  # to try it on
    style: OverlayStyle
    attribute: Attribute | None = None  # None until it is learnt
    model: Model | None = None  # the attribute's, with any changes made in Inspect
    picture: Picture | None = None  # the presenter's choice for the result

    def learnt(self) -> tuple[Attribute, Model]:
        assert self.attribute and self.model
        return self.attribute, self.model


def examples(material: Material, observer: Observer) -> list[Slide]:
    name, given, words = material.name, material.given, material.settings.words
    sets = (
        (given.positives, f"Labelled “{name}”", "accent"),
        (given.negatives, f"Labelled not “{name}”", "muted"),
        (given.unsorted, "Unsorted", "muted"),
    )
    filled = [each for each in sets if each[0]]
    galleries = [
        Gallery(
            tuple(_readable(_cropped, spread(pictures, _EXAMPLES * (2 if len(filled) == 1 else 1)))), *rest
        )
        for pictures, *rest in filled
    ]
    counts = len(given.positives), len(given.negatives)
    report = material.attribute.report if material.attribute else None
    if report and not filled:
        counts = report.positives, report.negatives
    parts = {
        f"the word{'s' * (' ' in words)} “{words}”": words,
        f"{plural(counts[0], 'picture')} labelled yes": counts[0],
        f"{counts[1]:,} labelled no": counts[1],
        plural(len(given.unsorted), "unsorted picture"): given.unsorted,
    }
    listed = [part for part, applies in parts.items() if applies]
    text = f"It starts from {' and '.join(filter(None, [', '.join(listed[:-1]), *listed[-1:]]))}."
    masks = report.masks if report else len(given.masks)
    text += f" In {masks:,}, a mask shows where." if masks else " Nobody says where."
    title = f"What does “{name}” look like?"
    if any(gallery.photos for gallery in galleries):
        return [Slide(title, text, tuple(galleries))]
    text += " The pictures are not here." * bool(filled or any(counts))
    patches = _patches(material.model) if material.model else ()
    return [Slide(title, text, patches, statement="" if patches else f"“{words or name}”")]


def learning(material: Material, observer: Observer) -> list[Slide]:
    """The recorded run, on a few pictures. The last slide has the model that is in use."""
    attribute, model = material.learnt()
    history = (*attribute.history[:-1], replace(attribute.history[-1], model=model))
    ranked = candidates(material)
    # Mostly clear cases, since there is little to watch in the others.
    watched = list(dict.fromkeys([*ranked[: _WATCHED - 1], *ranked[-1:]]))
    sides = spread(material.given.positives, _SCORED), spread(material.given.negatives, _SCORED)
    moments, slides, agreement = spread(range(len(history)), _MOMENTS), [], []
    for step in counted(moments, len(moments), "Replaying the run", observer):
        snapshot, last = history[step], step == len(history) - 1
        photos = _readable(partial(_overlaid, snapshot.model, material.style), watched)
        yes, no = (tuple(_readable(partial(_stretched_score, snapshot.model), side)) for side in sides)
        objective = np.array(snapshot.curves[0].values)
        rise = (objective - objective.min()) / (np.ptp(objective) or 1) if len(objective) else objective
        fit = "How well it fits", tuple(rise.tolist())
        if yes or no:
            agreed = [*(score > 0.5 for score in yes), *(score <= 0.5 for score in no)]
            agreement.append(sum(agreed) / len(agreed))
            fit = f"Agrees with {sum(agreed)} of {plural(len(agreed), 'label')}", tuple(agreement)
        plots = Plots(*fit, leading_cue(snapshot), (yes, no))
        title = "What it learnt" if last else f"Learning, replayed: step {step + 1} of {len(history)}"
        text = (
            _sentence(attribute.report, model)
            if last
            else "It tries clues, and keeps those that tell the two sets apart."
        )
        slides.append(Slide(title, text, (Gallery(tuple(photos)),) if photos else (), plots))
    return slides


def result(material: Material, observer: Observer) -> list[Slide]:
    """The picture as it is, and then with the verdict."""
    attribute, model = material.learnt()
    sentence, trust = _sentence(attribute.report, model), _trust(attribute.report)
    ranked = [] if material.picture else candidates(material)
    picture = material.picture or next(iter(ranked), None)
    if picture is None:
        return [Slide("It has no picture to try yet", " ".join(trust), statement=sentence)]
    is_new = picture.digest not in {*attribute.trained_on, *(p.digest for p in material.given.unsorted)}
    text = "This picture was not among its examples." if is_new else "This is one of its examples."
    if len(ranked) > 1:
        text += f" It was picked from {len(ranked)} as the clearest."
    found, rgb = model.detect(picture), shown_pixels(picture, VIEW_SIDE)
    verdict = Verdict(found.present, f"score {found.score:.2f}", (sentence, *trust))
    question = Slide(f"Is this “{material.name}”?", text)
    plain, painted = Photo(to_image(rgb)), Photo(to_image(found.overlay(rgb, material.style)))
    return [
        replace(question, galleries=(Gallery((plain,)),), aside=replace(verdict, score="", remarks=())),
        replace(question, galleries=(Gallery((painted,)),), aside=verdict),
    ]


def wrong_labels(material: Material, observer: Observer) -> list[Slide]:
    """As in Review, each label is judged by a refined model that never saw its picture."""
    given, settings = material.given, replace(material.settings, method="refined", words="")
    if not material.learnt()[0].report.separates:
        return [Slide("Wrong labels?", statement="It cannot tell, since nothing separates the two sets.")]
    settings = settings.without_networks() if weights.missing(settings.networks) else settings
    judged = out_of_fold(replace(given, unsorted=()), settings, observer)
    doubted = [
        digest for digest in judged if judged[digest].suspicion > SUSPECT and digest not in given.trusted
    ]
    doubted.sort(key=lambda digest: -judged[digest].suspicion)
    text = "Each picture was judged by a model that had not seen it."
    if not doubted:
        return [Slide("Wrong labels?", text, statement=f"It doubts none of the {len(judged):,} labels.")]
    positives, negatives = (
        {each.digest: each for each in side} for side in (given.positives, given.negatives)
    )

    def photo(picture: Picture) -> Photo:
        image = to_image(shown_pixels(picture, _SIDE))
        return Photo(image, f"Labelled {'yes' if picture.digest in positives else 'no'}", "warning")

    pictures = one_frame_each(positives.get(digest) or negatives[digest] for digest in doubted)[:_DOUBTED]
    if len(doubted) > len(pictures):
        text += f" It doubts {'these' if len(pictures) > 1 else 'this one'} most."
    title = f"It doubts {len(doubted):,} of the {len(judged):,} labels"
    return [
        Slide(title, f"{text} Is each one “{material.name}”?", (Gallery(tuple(_readable(photo, pictures))),))
    ]


def candidates(material: Material) -> list[Picture]:
    """The likeliest first. Those lead whose mask is only a part of the picture, and so shows where."""
    model = material.learnt()[1]

    def order(picture: Picture) -> tuple[bool, float]:
        found = model.detect(picture)
        return not _PART[0] < found.foreground[found.labels].mean() < _PART[1], -found.score

    pictures = material.others or material.given.unsorted or material.given.positives
    ordered = _readable(lambda picture: (order(picture), picture), spread(pictures, _CANDIDATES))
    return [picture for _, picture in sorted(ordered, key=lambda each: each[0])]


def _sentence(report: Report, model: Model) -> str:
    return model.sentence if report.separates else "Nothing separates the two sets."


def _trust(report: Report) -> tuple[str, ...]:
    """The AUC in plain words, and what casts doubt on it."""
    if report.auc is None or not report.held_out or report.guessed:
        ranking = "How often it is right has not been tested fairly."
    else:
        ranking = (
            f"In a test on examples kept back, it put a yes above a no {report.auc:.0%} of the time."
            if report.negatives
            else "It was only tested against generated pictures."
        )
    unmended = report.shortcuts and report.auc_with_shortcuts is None
    return (ranking, "It may be using a shortcut.") if unmended else (ranking,)


def _readable(make: Callable[[Picture], T], pictures: Iterable[Picture]) -> list[T]:
    return [made for picture in pictures if not isinstance(made := attempt(make, picture), Skipped)]


def _stretched_score(model: Model, picture: Picture) -> float:
    score, threshold = model.score(picture), model.threshold
    if score > threshold:
        return 0.5 + 0.5 * (score - threshold) / (1 - threshold)
    return 0.5 * score / threshold if score else 0.0


def _square(rgb: Array) -> QImage:
    return to_image(np.asarray(ImageOps.fit(Image.fromarray(rgb), (_CROP, _CROP))))


def _cropped(picture: Picture) -> Photo:
    return Photo(_square(shown_pixels(picture, _SIDE)))


def _overlaid(model: Model, style: OverlayStyle, picture: Picture) -> Photo:
    found = model.detect(picture)
    image = _square(found.overlay(shown_pixels(picture, _SIDE), style))
    return Photo(image, "Yes", "positive") if found.present else Photo(image, "No", "muted")


def _patches(model: Model) -> tuple[Gallery, ...]:
    patches = (patch for swatch in model.swatches if swatch.chosen for patch in swatch.patches)
    photos = tuple(Photo(to_image(patch)) for patch in islice(patches, 2 * _EXAMPLES))
    return (Gallery(photos, "It kept these patches of them"),) if photos else ()
