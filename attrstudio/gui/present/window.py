"""The full-screen window, which steps through the story of the current attribute."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QRectF, Qt, QTimer, QVariantAnimation
from PySide6.QtGui import QCloseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent, QTransform
from PySide6.QtWidgets import QWidget

from attrstudio.base.jobs import Observer
from attrstudio.gui.common import theme
from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.jobs import JobSlot, Lookup
from attrstudio.gui.common.overlay_bar import next_look
from attrstudio.gui.common.pixels import SMOOTH
from attrstudio.gui.common.session import Notice, Session
from attrstudio.gui.live.player import LivePlayer
from attrstudio.gui.present import story
from attrstudio.gui.present.drawing import draw_footer, draw_slide, under_title
from attrstudio.gui.present.slide import Slide
from attrstudio.images.picture import Picture
from attrstudio.project.labelled import LabelledDigests

EXAMPLES, LEARNING, RESULT, WRONG_LABELS, LIVE = "Examples", "Learning", "Result", "Wrong labels", "Live"
SLIDE_MS, _FADE_MS = 1100, 350
_MAKERS: dict[str, Callable[[story.Material, Observer], Sequence[Slide]]] = {
    EXAMPLES: story.examples,
    LEARNING: story.learning,
    RESULT: story.result,
    WRONG_LABELS: story.wrong_labels,
}
_HINT = "Page Down goes on, and Esc leaves."


def _material(session: Session) -> story.Material:
    study, run, attribute = session.study, session.run, session.attribute
    inputs = (run.inputs or LabelledDigests()) if run else study.inputs()
    others = (*study.test, *study.truth.positive, *study.truth.negative) or (
        *study.unsorted,
        *(study.positive if not inputs.positive else ()),
    )
    return story.Material(
        study.name,
        attribute.settings if attribute else study.settings,
        inputs.resolved(session.document.pictures),
        session.pictures(dict.fromkeys(others)),
        session.style,
        attribute,
        session.model,
        session.picture,
    )


class Presentation(QWidget):
    """A step is one slide, or several that play by themselves. They are made ahead, on a worker."""

    def __init__(self, session: Session, parent: QWidget, remark: str = "") -> None:
        super().__init__(parent, Qt.WindowType.Window, accessibleName="Presentation")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(session.study.name)
        self._session, self._remark, self._error = session, remark, ""
        self.step, self.slide = EXAMPLES, Slide("")
        self._material = _material(session)
        self._made: dict[str, Sequence[Slide]] = {}
        self._making, self._to_play = "", list[Slide]()
        self._slot, self._lookup = JobSlot(session.jobs, self), Lookup(session.jobs, self)
        self.drawn, self._fading = QPixmap(), QPixmap()
        self._fade = QVariantAnimation(self, startValue=1.0, endValue=0.0, duration=_FADE_MS)
        self._fade.valueChanged.connect(lambda: self.update())
        self.timer = QTimer(self, interval=SLIDE_MS)
        self.timer.timeout.connect(self._play)

        self.live = LivePlayer(session)
        self.live.setParent(self)

        add = ActionSet(self).add
        add("next", "Next", partial(self.go, 1), "PgDown; Right; Down").setAutoRepeat(False)
        self._space = add("onwards", "Next", partial(self.go, 1), "Space")  # in Live, it pauses
        add("previous", "Back", partial(self.go, -1), "PgUp; Left; Up; Backspace").setAutoRepeat(False)
        add("again", "Play this step again", partial(self.go, 0), "F5; Return; Enter")
        add("next_picture", "Another picture", partial(self._turn, 1), "]")
        add("previous_picture", "The picture before", partial(self._turn, -1), "[")
        add("next_look", "Next kind of overlay", partial(next_look, session), "Ctrl+J")
        add("leave", "Leave", self.close, "Esc")
        session.model_changed.connect(self._start_over)
        session.style_changed.connect(self._restyle)
        session.jobs.changed.connect(self._show_waiting)
        session.noticed.connect(self._show_error)
        theme.watch(self._draw)
        self.go(0)

    @property
    def steps(self) -> list[str]:
        """Those that have something to say."""
        attribute, given = self._material.attribute, self._material.given
        lacking = {
            LEARNING: attribute is not None and len(attribute.history) < 2,
            WRONG_LABELS: len(given.positives) < 2 or bool(given.unsorted),
        }
        return [step for step in (*_MAKERS, LIVE) if step == self.step or not lacking.get(step)]

    def go(self, by: int) -> None:
        place = self.steps.index(self.step) + by
        if 0 <= place < len(self.steps):
            self.step, self._to_play, self._error = self.steps[place], [], ""
            self.timer.stop()
            self.live.setVisible(self.step == LIVE)
            self._space.setEnabled(self.step != LIVE)
            self._begin()
            self._make_next()

    def _begin(self) -> None:
        if self.step == LIVE:
            self._show(Slide("Your turn"), fade=False)
        elif self.step in self._made:
            self._to_play = list(self._made[self.step])
            self.timer.start()
            self._play()
        self._show_waiting()

    def _play(self) -> None:
        self._show(self._to_play.pop(0))
        if not self._to_play:
            self.timer.stop()

    def _show_waiting(self) -> None:
        if self.step in (*self._made, LIVE):
            return
        session = self._session
        job = self._slot.job if self._material.attribute or self.step == EXAMPLES else session.learning
        if job or (session.run and not session.load_failed):
            progress = f"{job.progress.fraction:.0%}" if job and job.progress.fraction else ""
            doing = "Learning…" if job and job is session.learning else "Getting ready…"
            slide = Slide(self.step, statement=f"{doing} {progress}".strip())
        else:
            slide = Slide(self.step, "Press Esc to go back and see why.", statement="It has not been learnt.")
        if slide != self.slide:
            self._show(slide, fade=False)

    def _show_error(self, notice: Notice) -> None:
        """The main window's notices are behind this one."""
        if notice.level == "error":
            self._error = notice.text
            self._draw()

    def _make_next(self) -> None:
        """The step on show comes first. Live gets all of the processor."""
        if self.step == LIVE:
            self._making = ""
            self._slot.discard()
            return
        possible = self.steps[:-1] if self._material.attribute else [EXAMPLES]
        due = [step for step in possible if step not in self._made]
        step = self.step if self.step in due else self._making or next(iter(due), "")
        if step and step != self._making:
            self._making = step
            self._slot.start(
                f"Presenting: {step}",
                partial(_MAKERS[step], self._material),
                partial(self._arrived, step),
                on_error=lambda message: self._arrived(step, [Slide(step, statement=message)]),
                quiet=True,
            )

    def _arrived(self, step: str, slides: Sequence[Slide]) -> None:
        self._made[step], self._making = slides, ""
        if step == self.step:
            self._begin()
        self._make_next()

    def _remake(self, material: story.Material, *steps: str) -> None:
        self._material, self._making = material, ""
        self._slot.discard()
        self._made = {step: slides for step, slides in self._made.items() if step not in steps}
        if self.step in steps:
            self.go(0)
        self._make_next()

    def _start_over(self) -> None:
        # Examples that it has just been learnt from are still the same.
        kept = self._material.attribute is None and bool(self._material.given.pictures)
        self._remake(_material(self._session), *list(_MAKERS)[kept:])

    def _restyle(self) -> None:
        self._remake(replace(self._material, style=self._session.style), LEARNING, RESULT)

    def _turn(self, by: int) -> None:
        def turn(ranked: list[Picture]) -> None:
            if ranked:
                shown = self._material.picture
                place = ranked.index(shown) + by if shown in ranked else by * (shown is None)
                self._remake(replace(self._material, picture=ranked[place % len(ranked)]), RESULT)

        if self.step == RESULT and self._material.attribute:
            self._lookup.request(partial(story.candidates, self._material), turn)

    def _show(self, slide: Slide, fade: bool = True) -> None:
        self.slide, self._fading = slide, self.drawn
        self.setAccessibleDescription(" ".join(filter(None, (slide.title, slide.text, slide.statement))))
        self._draw()
        self._fade.stop()
        if fade:
            self._fade.start()

    def _screen(self) -> tuple[QRectF, float]:
        """The window in the lengths of `drawing`, and the pixels in one of those."""
        scale = min(self.width() / 1280, self.height() / 720)
        return QRectF(0, 0, self.width() / scale, self.height() / scale), scale

    def _draw(self) -> None:
        (screen, scale), ratio = self._screen(), self.devicePixelRatioF()
        self.drawn = QPixmap(self.size() * ratio)
        self.drawn.setDevicePixelRatio(ratio)
        self.drawn.fill(theme.colour("window"))
        with QPainter(self.drawn) as painter:
            painter.setRenderHints(SMOOTH)
            painter.scale(scale, scale)
            draw_slide(painter, screen, self.slide)
            remark = self._error or self._remark or _HINT * (self.step == EXAMPLES)
            draw_footer(painter, screen, self.steps, self.step, remark)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        screen, scale = self._screen()
        self.live.setGeometry(QTransform.fromScale(scale, scale).mapRect(under_title(screen)).toRect())
        sizes = {"*": 18, 'QLabel[role="title"]': 36}
        rules = (f"{kind} {{ font-size: {size * scale:.0f}px; }}" for kind, size in sizes.items())
        self.live.setStyleSheet(" ".join(rules))
        self._fade.stop()
        self._draw()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self.drawn)
            if self._fade.state() == QVariantAnimation.State.Running:
                painter.setOpacity(self._fade.currentValue())
                painter.drawPixmap(0, 0, self._fading)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._slot.discard()
        self.timer.stop()
