"""Draws a slide. Lengths are those of a 1280 × 720 screen; the painter is scaled to the real one."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QBrush, QPainter, QPen, QTransform

from attrstudio.gui.common import theme
from attrstudio.gui.common.widgets import plural
from attrstudio.gui.plots.distributions import DistributionPlot, Distributions
from attrstudio.gui.plots.drawing import CENTRE, LEFT, RIGHT, faded, fill, font, text_width, write
from attrstudio.gui.plots.sentence import fitting_font
from attrstudio.gui.present.slide import Gallery, Photo, Plots, Slide, Verdict

_MARGIN, _GAP, _HEAD, _FOOT, _HEADING = 40, 10, 160, 56, 44
_ASIDE, _VERDICT_HEIGHT, _CUE_ZOOM = 400, 500, 1.9
_TOP_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop


def under_title(screen: QRectF) -> QRectF:
    """The room that a slide with a title alone leaves."""
    return screen.adjusted(_MARGIN, 90, -_MARGIN, -_FOOT)


def draw_slide(painter: QPainter, screen: QRectF, slide: Slide) -> None:
    body = screen.adjusted(_MARGIN, _HEAD, -_MARGIN, -_FOOT)
    _paragraph(painter, QRectF(body.left(), 18, body.width(), 66), slide.title, 48, "text", LEFT, bold=True)
    _paragraph(painter, QRectF(body.left(), 86, body.width(), 68), slide.text, 27, "muted")
    if slide.statement:
        _paragraph(painter, body.adjusted(80, 0, -80, -60), slide.statement, 64, "accent", CENTRE, bold=True)
    if slide.aside:
        aside = body.adjusted(body.width() - _ASIDE, 0, 0, 0) if slide.galleries else body
        body = body.adjusted(0, 0, -_ASIDE - 3 * _GAP, 0)
        if isinstance(slide.aside, Plots):
            _draw_plots(painter, aside, slide.aside)
        else:
            _draw_verdict(painter, aside, slide.aside)
    for gallery, area in zip(slide.galleries, _split(body, len(slide.galleries), 4 * _GAP), strict=True):
        _draw_gallery(painter, area, gallery)


def draw_footer(painter: QPainter, screen: QRectF, steps: Sequence[str], current: str, remark: str) -> None:
    line = QRectF(_MARGIN, screen.bottom() - _FOOT + 8, screen.width() - 2 * _MARGIN, _FOOT - 16)
    for step in steps:
        colour = theme.colour("accent" if step == current else "muted")
        width = write(painter, line, step, colour, font(18, step == current))
        if step == current:
            fill(painter, QRectF(line.left(), line.bottom() - 4, width, 3), colour, 1.5)
        line.setLeft(line.left() + text_width(step, font(18, True)) + 22)
    _paragraph(painter, line, remark, 16, "muted", RIGHT)


def _paragraph(
    painter: QPainter,
    area: QRectF,
    text: str,
    size: int,
    colour: str,
    align: Qt.AlignmentFlag = _TOP_LEFT,
    bold: bool = False,
) -> float:
    """In the largest type up to `size` in which all of it fits. Returns its height."""
    flags = align.value | Qt.TextFlag.TextWordWrap.value
    painter.setFont(fitting_font(font(size, bold), text, area))
    painter.setPen(theme.colour(colour))
    painter.drawText(area, flags, text)
    return painter.boundingRect(area, flags, text).height()


def _split(area: QRectF, count: int, gap: float, down: bool = False) -> list[QRectF]:
    step = ((area.height() if down else area.width()) + gap) / max(count, 1)
    if down:
        return [QRectF(area.left(), area.top() + n * step, area.width(), step - gap) for n in range(count)]
    return [QRectF(area.left() + n * step, area.top(), step - gap, area.height()) for n in range(count)]


def places(aspects: Sequence[float], area: QRectF) -> list[QRectF]:
    """For pictures of these widths over heights, uncropped, in the rows that make the smallest largest."""

    def arranged(across: int) -> list[QRectF]:
        rows = [aspects[start : start + across] for start in range(0, len(aspects), across)]
        fitting = ((area.width() - _GAP * (len(row) - 1)) / sum(row) for row in rows)
        height = min((area.height() + _GAP) / len(rows) - _GAP, *fitting)
        top, boxes = area.center().y() - (len(rows) * (height + _GAP) - _GAP) / 2, []
        for row in rows:
            left = area.center().x() - (height * sum(row) + _GAP * (len(row) - 1)) / 2
            for aspect in row:
                boxes.append(QRectF(left, top, aspect * height, height))
                left += aspect * height + _GAP
            top += height + _GAP
        return boxes

    choices = (arranged(math.ceil(len(aspects) / rows)) for rows in range(1, len(aspects) + 1))
    return max(choices, key=lambda boxes: boxes[0].height(), default=[])


def _draw_gallery(painter: QPainter, area: QRectF, gallery: Gallery) -> None:
    room = area.adjusted(0, _HEADING * bool(gallery.heading), 0, 0)
    boxes = places([photo.image.width() / photo.image.height() for photo in gallery.photos], room)
    for photo, box in zip(gallery.photos, boxes, strict=True):
        _draw_photo(painter, box, photo)
    if boxes:
        corner = QPointF(boxes[0].left(), boxes[0].top() - _HEADING)
        heading = QRectF(corner, QSizeF(area.right() - corner.x(), _HEADING - 4))
        write(painter, heading, gallery.heading, theme.colour(gallery.tone), font(28, True))


def _draw_photo(painter: QPainter, box: QRectF, photo: Photo) -> None:
    # Qt's painter would alias a picture that it shrinks by much.
    pixels = painter.deviceTransform().mapRect(box).size().toSize().expandedTo(QSizeF(1, 1).toSize())
    image = photo.image.scaled(pixels, mode=Qt.TransformationMode.SmoothTransformation)
    brush = QBrush(image)
    across, down = box.width() / image.width(), box.height() / image.height()
    brush.setTransform(QTransform(across, 0, 0, down, box.left(), box.top()))
    painter.setPen(QPen(theme.colour("border"), 1))
    painter.setBrush(brush)
    painter.drawRoundedRect(box, 10, 10)
    if photo.badge:
        width = min(text_width(photo.badge, font(22, True)) + 22, box.width() - 16)
        pill = QRectF(box.left() + 8, box.bottom() - 44, width, 36)
        fill(painter, pill, theme.colour(photo.tone), 9)
        write(painter, pill, photo.badge, theme.colour("on_accent"), font(22, True), CENTRE)


def _draw_verdict(painter: QPainter, area: QRectF, verdict: Verdict) -> None:
    if not verdict.score:  # the room is left to guess first
        return
    spare = (area.height() - _VERDICT_HEIGHT) / 2
    area = area.adjusted(0, spare, 0, -spare)
    line = QRectF(area.left(), area.top(), area.width(), 130)
    word, tone = ("Yes", "positive") if verdict.present else ("No", "muted")
    write(painter, line, word, theme.colour(tone), font(120, True))
    write(painter, line.adjusted(4, 130, 0, 40), verdict.score, theme.colour("muted"), font(28))
    rest = area.adjusted(4, 196, 0, 0)
    learnt, *others = verdict.remarks
    used = _paragraph(painter, rest.adjusted(0, 0, 0, -0.4 * rest.height()), learnt, 30, "text")
    _paragraph(painter, rest.adjusted(0, used + 20, 0, 0), " ".join(others), 23, "muted")


def _draw_plots(painter: QPainter, area: QRectF, plots: Plots) -> None:
    kinds = [("A clue that it uses", _draw_cue, plots.cue), (plots.fit_title, _draw_fit, plots.fit)]
    if count := sum(map(len, plots.scores)):
        kinds.insert(0, (f"What it says of {plural(count, 'example')}", _draw_scores, plots.scores))
    cards = _split(area, len(kinds), _GAP, down=area.width() <= _ASIDE)
    for (title, draw, data), card in zip(kinds, cards, strict=True):
        fill(painter, card, theme.colour("surface"), 12)
        heading = QRectF(card.left() + 16, card.top() + 6, card.width() - 32, 32)
        write(painter, heading, title, theme.colour("text"), font(22, True))
        if data:
            draw(painter, card.adjusted(16, 40, -16, -8), data)  # type: ignore[operator]


def _draw_scores(painter: QPainter, area: QRectF, scores: Sequence[Sequence[float]]) -> None:
    """A dot for each example, in a row for each label."""
    muted, face = theme.colour("muted"), font(18)
    chart = area.adjusted(text_width("labelled yes", face) + 16, 2, -8, -26)
    words = QRectF(chart.left(), chart.bottom(), chart.width() + 8, 26)
    write(painter, words, "says no", muted, face)
    write(painter, words, "says yes", muted, face, RIGHT)
    fill(painter, QRectF(chart.center().x() - 1, chart.top(), 2, chart.height() + 20), theme.colour("faint"))
    rows = zip(scores, _split(chart, 2, 4, down=True), ("yes", "no"), ("accent", "muted"), strict=True)
    for values, row, label, tone in rows:
        if values:
            write(
                painter,
                row.adjusted(area.left() - row.left(), 0, 0, 0),
                f"labelled {label}",
                theme.colour(tone),
                face,
            )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(theme.colour(tone), 0.7))
        for index, value in enumerate(values):
            height = 6 + (row.height() - 12) * (index * 0.618 % 1)  # apart, and the same at every step
            painter.drawEllipse(row.topLeft() + QPointF(value * row.width(), height), 6, 6)


def _draw_cue(painter: QPainter, area: QRectF, cue: Distributions) -> None:
    plot = DistributionPlot()
    plot.show_data(cue)
    plot.resize(((area.size() + QSizeF(16, 6)) / _CUE_ZOOM).toSize())
    painter.save()
    painter.translate(area.left() - 8, area.top() - 4)
    painter.scale(_CUE_ZOOM, _CUE_ZOOM)
    plot.paint_figure(painter)
    painter.restore()


def _draw_fit(painter: QPainter, area: QRectF, fit: Sequence[float]) -> None:
    chart = area.adjusted(8, 10, -8, -30)
    points = [
        chart.bottomLeft() + QPointF(step / max(len(fit) - 1, 1) * chart.width(), -height * chart.height())
        for step, height in enumerate(fit)
    ]
    accent, words = theme.colour("accent"), QRectF(area.left(), area.bottom() - 24, area.width(), 24)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(accent, 0.16))
    painter.drawPolygon([chart.bottomLeft(), *points, QPointF(points[-1].x(), chart.bottom())])
    painter.setPen(QPen(accent, 4, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
    painter.drawPolyline(points)
    painter.setBrush(accent)
    painter.drawEllipse(points[-1], 5, 5)
    write(painter, words, "start", theme.colour("muted"), font(18))
    write(painter, words, "now", theme.colour("muted"), font(18), RIGHT)
