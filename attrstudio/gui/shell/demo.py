"""The demo: a project of generated scenes, which then learns like any other."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from attrstudio.base.jobs import Observer, span
from attrstudio.gui.common import imports
from attrstudio.gui.common.session import Session
from attrstudio.gui.shell.projects import Projects
from attrstudio.images.find import find_pictures
from attrstudio.images.picture import Picture
from attrstudio.project.labelled import LabelledDigests
from attrstudio.project.segment import SegmentState
from attrstudio.project.state import Project, Study

NAMES = ("striped", "dotted", "checked", "red", "round")


class _DemoContent(NamedTuple):
    studies: list[Study]
    pictures: list[Picture]
    notice: str
    segment: SegmentState = SegmentState()


def _make(names: Sequence[str], count: int, observer: Observer) -> _DemoContent:
    imports.load("demo.sets")
    from attrstudio.demo.sets import NOTICE, demo_set

    content = _DemoContent([], [], NOTICE)
    for index, name in enumerate(names):
        part = span(observer, index / len(names), (index + 1) / len(names))
        scenes = demo_set(name, part, count=count, tests=count // 3)
        folders = scenes.positive, scenes.negative, scenes.test_positive, scenes.test_negative, scenes.masks
        sets = [find_pictures([folder]).pictures for folder in folders]
        positive, negative, present, absent, masks = (tuple(p.digest for p in pictures) for pictures in sets)
        test = tuple(digest for pair in zip(present, absent, strict=True) for digest in pair)
        truth = LabelledDigests(present, absent, dict(zip(present, masks, strict=True)))
        content.studies.append(Study(name, positive=positive, negative=negative, test=test, truth=truth))
        content.pictures.extend(picture for pictures in sets for picture in pictures)
    return content


def _make_rest(names: Sequence[str], count: int, observer: Observer) -> _DemoContent:
    imports.load("demo.pasture")
    from attrstudio.demo.pasture import lecture_example

    content = _make(names, count, span(observer, 0, 0.8))
    segment, pictures = lecture_example(span(observer, 0.8, 1))
    return content._replace(segment=segment, pictures=[*content.pictures, *pictures])


class Demo(QObject):
    preparing_changed = Signal()
    count = 24  # scenes in each training set

    def __init__(self, session: Session, projects: Projects) -> None:
        super().__init__(projects)
        self._session, self._projects = session, projects
        self._notice = ""
        self.preparing = False  # the first attribute's scenes are being made

    @property
    def remark(self) -> str:
        """Says that the scenes are generated, for as long as they are on show."""
        positive = self._session.study.positive
        return self._notice if positive and positive[0] in self._projects.disposable else ""

    def start(self, name: str = NAMES[0]) -> None:
        """The other attributes are generated once the first is learnt, so that they do not hold it up."""
        self._projects.new(partial(self._generate, name))

    def _generate(self, name: str) -> None:
        job = self._session.jobs.start("Generating scenes", partial(_make, [name], self.count), self._learn)
        job.ended.connect(lambda: self._set_preparing(False))
        self._set_preparing(True)

    def _set_preparing(self, preparing: bool) -> None:
        self.preparing = preparing
        self.preparing_changed.emit()

    def _learn(self, content: _DemoContent) -> None:
        session, document = self._session, self._session.document
        self._keep(content)
        session.amend(lambda project: project.with_new(content.studies), everywhere=True)
        others = partial(_make_rest, [name for name in NAMES if name != content.studies[0].name], self.count)

        def carry_on() -> None:
            if session.document is document:
                session.jobs.start("Generating scenes", others, self._add, quiet=True)

        session.learn().ended.connect(carry_on)

    def _add(self, content: _DemoContent) -> None:
        def add(project: Project) -> Project:
            segment = project.segment if project.segment.pictures else content.segment
            return replace(project.with_new(content.studies), current=project.current, segment=segment)

        self._keep(content)
        self._session.amend(add, everywhere=True)

    def _keep(self, content: _DemoContent) -> None:
        self._notice = content.notice
        self._session.document.remember(content.pictures)
        self._projects.disposable |= {picture.digest for picture in content.pictures}
