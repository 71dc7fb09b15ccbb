"""Close-ups of the training regions that fall in a bar or an appearance."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal

from attrstudio.attributes.contract import Model
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.evaluation.evidence import Evidence, RegionExample, behind_bar, behind_swatch, close_up
from attrstudio.gui.common.grid import ThumbnailGrid, Tile
from attrstudio.gui.common.jobs import JobSlot
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import Card, icon_button, plural
from attrstudio.gui.inspect.strip import HEIGHT
from attrstudio.gui.plots.live import cue_names


def _close_up(model: Model, example: RegionExample, thumbnail: Array) -> Array:
    return close_up(example.picture.pixels(640), model.detect(example.picture).labels == example.region)


class TrainingRegions(Card):
    chosen = Signal(object)  # a RegionExample
    closed = Signal()

    def __init__(self, session: Session) -> None:
        self.grid = ThumbnailGrid(session, "Training regions", strip=True)
        super().__init__("Training regions", self.grid, spacing=0, margin=(10, 2, 4, 0))
        self.header.addWidget(icon_button("close", "Back to the pictures", self.closed.emit))
        self.setFixedHeight(HEIGHT)
        self._session = session
        self._searching = JobSlot(session.jobs, self)
        self.examples: tuple[RegionExample, ...] = ()
        self.grid.picked.connect(lambda: self.chosen.emit(self.examples[self.grid.currentIndex().row()]))

    def show_bar(self, model: Model, key: str, bar: int) -> None:
        cue = next(cue for cue in model.cues if cue.key == key)
        low, high = (f"{round(edge, 6) + 0:.3g}".replace("-", "−") for edge in cue.edges[bar : bar + 2])
        reach = f"below {high}" if bar == 0 else f"from {low}" + f" to {high}" * (bar < len(cue.edges) - 2)
        self._search(f"{cue_names(model)[key]}, {reach}", model, partial(behind_bar, model, cue, bar))

    def show_swatch(self, model: Model, index: int) -> None:
        self._search(model.swatches[index].title, model, partial(behind_swatch, model, index))

    def step(self, by: int) -> None:
        if self.examples:
            row = (self.grid.currentIndex().row() + by) % len(self.examples)
            self.grid.setCurrentIndex(self.grid.model().index(row, 0))

    def stop(self) -> None:
        self._searching.cancel()
        self.examples = ()
        self.grid.set_tiles([])

    def _training(self) -> LabelledSet:
        """A model from a file has no recorded inputs, but the project may hold the pictures that it names."""
        session = self._session
        inputs = session.run.inputs if session.run and session.run.inputs else session.study.inputs()
        used = set(session.attribute.trained_on if session.attribute else ())
        return inputs.resolved(session.document.pictures).only(used)

    def _search(self, what: str, model: Model, search: Callable[[LabelledSet, Observer], Evidence]) -> None:
        self.stop()
        what, training = what[:1].upper() + what[1:], self._training()
        self.title.setText(what)
        self.grid.set_empty("Looking through the training pictures…")

        def found(evidence: Evidence) -> None:
            self.examples = evidence.examples
            self.grid.set_empty("No training region falls here.")
            self.title.set_text_and_tip(
                f"{what}: {plural(evidence.in_attribute, 'region')} of the attribute and "
                f"{evidence.in_negatives:,} of the negatives, in {plural(evidence.pictures, 'picture')}"
            )
            self.grid.set_tiles([_tile(model, example) for example in evidence.examples])
            self.grid.horizontalScrollBar().setValue(0)

        if training:
            self._searching.start("Finding regions", partial(search, training), found)
        elif (attribute := self._session.attribute) and attribute.report.auc is None:
            self.grid.set_empty("Regions come from pictures that you labelled, and this model had none.")
        else:
            self.grid.set_empty("This project does not hold the pictures that the model was learnt from.")


def _tile(model: Model, example: RegionExample) -> Tile:
    badge = "negative" if not example.positive else "" if example.foreground else "unused"
    role = "part of the attribute" if example.foreground else "not counted as the attribute"
    return Tile(
        example.picture,
        badge=badge,
        tone="muted" if example.positive else "negative",
        tooltip=f"{example.picture.name}: {role}",
        render=partial(_close_up, model, example),
    )
