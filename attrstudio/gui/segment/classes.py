"""Segmenting a project's own pictures into its own classes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from attrstudio.crf.apply import Exported, export_labels
from attrstudio.crf.canvas import class_canvas
from attrstudio.crf.classes import LabelClass
from attrstudio.crf.labelled import LabelledPicture
from attrstudio.crf.labels import LabelImage, LabelImages, read_label_set
from attrstudio.crf.learn import train_segmenter
from attrstudio.crf.segmentation import Segmentation
from attrstudio.crf.segmenter import SEGMENTER_FILE, SUFFIX, Contestant, Segmenter, feature_titles
from attrstudio.crf.strokes import Stroke
from attrstudio.crf.training import Step
from attrstudio.demo.pasture import lecture_example
from attrstudio.gui.common.deep_dialog import with_weights
from attrstudio.gui.common.grid import Tile
from attrstudio.gui.common.jobs import Lookup
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import plural
from attrstudio.gui.segment.annotation import Annotation
from attrstudio.gui.segment.mode import SegmentMode
from attrstudio.images.find import Found, Skipped
from attrstudio.images.picture import Picture
from attrstudio.project.intake import scan
from attrstudio.project.segment import SegmentState


class ClassMode(SegmentMode):
    def __init__(self, session: Session, widget: QWidget) -> None:
        super().__init__(session, widget)
        self._loaded: tuple[str | None, Segmenter | None] = None, None
        self._loader = Lookup(session.jobs, self)
        session.project_changed.connect(self._load)
        self._load()

    @property
    def state(self) -> SegmentState:
        return self.session.project.segment

    @property
    def segmenter(self) -> Segmenter | None:
        """None also while it is loading."""
        return self._loaded[1] if self._loaded[0] == self.state.model else None

    def edit(
        self, label: str, change: Callable[[SegmentState], SegmentState], pictures: Iterable[Picture] = ()
    ) -> None:
        self.session.edit(label, lambda project: replace(project, segment=change(project.segment)), pictures)

    def classes(self) -> tuple[LabelClass, ...]:
        return self.state.classes

    def tiles(self) -> list[Tile]:
        state = self.state

        def badge(digest: str) -> str:
            return "painted" if digest in state.strokes else "labelled" * (digest in state.label_files.drawn)

        return [
            Tile(picture, badge=badge(picture.digest)) for picture in self.session.pictures(state.pictures)
        ]

    def annotation(self, picture: Picture) -> Annotation:
        state, segmenter, label_image = self.state, self.segmenter, self._label_image(picture)
        key = picture, picture.path, segmenter and state.model, len(state.classes)
        canvas = self._prepared(key, lambda: class_canvas(segmenter, len(state.classes), picture))
        strokes, given = state.strokes.get(picture.digest, ()), label_image.painted if label_image else None
        # Until there is something to infer from, the label image is what there is to see.
        result = (lambda _, size: given(size)) if given and not (segmenter or strokes) else None
        return Annotation(
            picture, canvas, state.classes, strokes, given, result, contestants=_contestants(segmenter)
        )

    def set_strokes(self, picture: Picture, strokes: tuple[Stroke, ...], label: str) -> None:
        self.edit(label, lambda state: state.with_strokes(picture.digest, strokes))

    def status(self) -> str:
        if self.trainer.job:
            return "Training. You can go on painting meanwhile."
        if segmenter := self.segmenter:
            return "Out of date: train again. " * self.state.is_stale + _figures(segmenter)
        if self.can_train:
            return "Train to carry these labels over to the other pictures."
        return "Paint a stroke on each class. The rest of the picture follows as you paint."

    def training(self) -> tuple[Sequence[Step], Sequence[str]]:
        if self.trainer.job:
            return self._live
        model = self.segmenter
        return (model.history, feature_titles(model.settings, model.classes)) if model else ((), ())

    @property
    def can_train(self) -> bool:
        return bool(self.state.strokes or self.state.label_files.drawn)

    @property
    def can_export(self) -> bool:
        return bool(self.state.pictures and self.segmenter if self.state.model else self.state.strokes)

    def add_pictures(self, paths: Sequence[Path]) -> None:
        def done(found: Found) -> None:
            self.edit(
                "Add pictures", lambda state: state.added(p.digest for p in found.pictures), found.pictures
            )
            self._tell_skipped(found.skipped)
            if not found.pictures and not found.skipped:
                self.session.notify("There are no pictures there.", "warning")

        self.session.jobs.start("Finding pictures", lambda observer: scan(paths, observer), done)

    def add_label_images(self, images: Path, labels: Path, class_list: Path | None) -> None:
        def done(found: LabelImages) -> None:
            self.edit("Add label images", lambda state: state.with_label_set(found), found.pictures)
            self._tell_skipped(found.skipped)

        self.session.jobs.start(
            "Reading labels", lambda o: read_label_set(images, labels, class_list, o), done
        )

    def try_lecture_example(self) -> None:
        def done(example: tuple[SegmentState, tuple[Picture, ...]]) -> None:
            replaced = " Undo brings your own pictures back." * bool(self.state.pictures)
            self.edit("Grass and cow example", lambda _: example[0], example[1])
            self.session.notify(f"These scenes are generated. The first few have no labels.{replaced}")
            self.train()

        self.session.jobs.start("Generating scenes", lecture_example, done)

    def train(self) -> None:
        with_weights(self.session, self.widget, self.state.settings.networks, self._train)

    def _train(self) -> None:
        state = self.state
        labelled = [
            LabelledPicture(picture, self._label_image(picture), state.strokes.get(picture.digest, ()))
            for picture in self.session.pictures(state.pictures)
        ]
        labelled = [each for each in labelled if each.label_image or each.strokes]

        def done(result: tuple[Segmenter, tuple[Skipped, ...]]) -> None:
            now, then = self.state.classes, state.classes
            # A class may have been renamed or recoloured meanwhile, but not both, nor removed.
            same = all(a.name == b.name or a.colour == b.colour for a, b in zip(now, then, strict=False))
            if not same or len(now) < len(then):
                self.session.notify("The classes changed during training, so please train again.", "warning")
                return
            self._adopt("Train", result[0], lambda now: replace(now, trained_on=state.fingerprint()))
            self._tell_skipped(result[1])

        self._start_training(
            "Training the CRF",
            feature_titles(state.settings, state.classes),
            lambda observer: train_segmenter(labelled, state.classes, state.settings, observer),
            done,
        )

    def open_model(self, path: Path) -> None:
        def adopt(model: Segmenter) -> None:
            def change(state: SegmentState) -> SegmentState:
                return replace(state.with_classes(model.classes), settings=model.settings, trained_on=None)

            use = partial(self._adopt, "Open model", model, change)
            with_weights(self.session, self.widget, model.settings.networks, use)

        self.session.jobs.start("Opening the model", lambda _: SEGMENTER_FILE.load(path), adopt)

    def save_model(self, path: Path) -> None:
        if segmenter := self.segmenter:
            named = replace(segmenter, classes=self.state.classes[: len(segmenter.classes)])
            self.session.start_saving(
                "Saving the model", lambda _: SEGMENTER_FILE.save(named, path), f"Saved {path}."
            )

    def export(self, out: Path) -> None:
        """What the workspace shows, strokes included. Without a model, that is the painted pictures alone."""
        state, segmenter = self.state, self.segmenter
        pictures = self.session.pictures(state.pictures if segmenter else state.strokes)

        def segment(picture: Picture) -> Segmentation:
            return class_canvas(segmenter, len(state.classes), picture).segment(
                state.strokes.get(picture.digest, ())
            )

        def done(exported: Exported) -> None:
            count = plural(len(pictures) - len(exported.skipped), "label image")
            self.session.notify(f"Wrote {count} to {out}.", "success")
            self._tell_skipped(exported.skipped)

        work = partial(export_labels, segment, state.classes, pictures, out)
        self.session.jobs.start("Exporting label images", work, done)

    def _adopt(
        self, label: str, segmenter: Segmenter, change: Callable[[SegmentState], SegmentState]
    ) -> None:
        name = self.session.document.attach(segmenter, SEGMENTER_FILE.save, SUFFIX)
        self._loader.cancel()
        self._loaded = name, segmenter
        self.edit(label, lambda state: replace(change(state), model=name))

    def _label_image(self, picture: Picture) -> LabelImage | None:
        files = self.state.label_files
        drawn = self.session.pictures([files.drawn.get(picture.digest, "")])
        return LabelImage(picture, drawn[0], files.codes, files.indexed) if drawn else None

    def _load(self) -> None:
        name, document = self.state.model, self.session.document
        if name != self._loaded[0]:
            self._loaded = name, None
            self._loader.cancel()
            if name:
                self._loader.request(lambda: document.attachment(name, SEGMENTER_FILE.load), self._arrived)

    def _arrived(self, segmenter: Segmenter) -> None:
        self._loaded = self._loaded[0], segmenter
        self.changed.emit()


def _contestants(segmenter: Segmenter | None) -> dict[Contestant, tuple[str, ...]]:
    """Each model's weights, and what its training cost."""
    if segmenter is None:
        return {Contestant.CRF: (), Contestant.WITHOUT_EDGES: ()}
    return {
        Contestant(each.title): (
            *segmenter.weights_in_words(each.title),
            f"inference calls in training: {each.inference_calls:,}",
        )
        for each in segmenter.report.contestants
        if each.title != Contestant.MRF or segmenter.joint  # a file of version 1 has only the MRF's figures
    }


def _figures(segmenter: Segmenter) -> str:
    report = segmenter.report
    if not (report.held_out or segmenter.settings.lecture):
        return f"Trained on {plural(report.pictures, 'picture')}, too few to measure its accuracy."
    parts = [f"{each.title} {each.accuracy:.1%}" for each in report.contestants]
    return ("Held-out pixels right: " if report.held_out else "Training pixels right: ") + "  ·  ".join(parts)
