"""The Review tab's actions: their words, their keys, and when each is available."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from attrstudio.cleaning import queues
from attrstudio.cleaning.decisions import FLIP, KEEP, NEGATIVE, POSITIVE
from attrstudio.gui.review import wording
from attrstudio.gui.review.class_chooser import NUMBERED
from attrstudio.gui.review.keys import ChangeKeysDialog, key_for, unless_chosen
from attrstudio.gui.review.transfer import add_transfer_actions

if TYPE_CHECKING:
    from attrstudio.gui.review.workspace import ReviewWorkspace


def add_actions(tab: ReviewWorkspace) -> None:
    _add_decisions(tab)
    for action in tab.action_set.values():
        action.setAutoRepeat(False)  # a held key would decide pictures that nobody saw
    tab.action_set.add_separator()
    _add_views(tab)
    tab.action_set.add_separator()
    add_transfer_actions(tab, tab.ranker)

    def change_keys() -> None:
        dialog = ChangeKeysDialog(tab, tab.action_set)
        dialog.accepted.connect(tab.refresh)
        dialog.open()

    tab.action_set.add("change_keys", "Change keys…", change_keys)


def _is_attribute(tab: ReviewWorkspace) -> bool:
    return bool(tab.proposal and tab.proposal.ranking.review_set.is_attribute)


def _add_decisions(tab: ReviewWorkspace) -> None:
    add, answers = tab.action_set.add, {"yes": POSITIVE, "no": NEGATIVE}

    def can_decide(choice: str) -> object:
        if tab.proposal is None:
            return choice == KEEP and tab.view is tab.copies
        if choice in (KEEP, FLIP):
            return not tab.blind and (choice == KEEP or tab.proposal.moves)
        return choice not in answers or _is_attribute(tab)

    def can_accept() -> object:
        proposed = tab.proposal and tab.proposal.action and not tab.blind
        return (proposed or tab.view is tab.copies) and not tab.typing

    def can_pick(place: int = 0) -> object:
        return (
            tab.proposal and not _is_attribute(tab) and place < len(tab.proposal.ranking.review_set.classes)
        )

    def pick(place: int) -> None:
        tab.assign(tab.classes.numbered[place])

    add("accept", "Accept the suggestion", tab.accept, unless_chosen("Return; Enter"), can_accept)
    for choice, (text, help) in wording.CHOICES.items():
        act = partial(tab.assign, answers[choice]) if choice in answers else partial(tab.decide, choice)
        add(choice, text, act, key_for(choice), partial(can_decide, choice), help=help)
    numbers = QMenu("Pick a class", tab)
    tab.addAction(numbers.menuAction())
    for place in range(NUMBERED):
        name, key = str(place + 1), unless_chosen(str(place + 1))
        add(
            f"class_{name}",
            f"Class {name}",
            partial(pick, place),
            key,
            partial(can_pick, place),
            menu=numbers,
        )
    add("type_class", "Type a class", lambda: tab.classes.field.setFocus(), unless_chosen("/; T"), can_pick)
    add("mark", "Mark as exception", lambda: tab.page.toggle(), "Space", lambda: tab.on_page)
    text, key = "Keep the best of every group of copies", unless_chosen("B")
    add("keep_every_best", text, tab.keep_every_best, key, lambda: tab.view is tab.copies)


def _add_views(tab: ReviewWorkspace) -> None:
    add, cursor = tab.action_set.add, tab.queue_cursor

    def step(by: int) -> None:
        if position := cursor.neighbour(by):
            cursor.go_to(position)

    def can_step(by: int) -> object:
        by_picture = tab.view not in (tab.page, tab.confusion) and cursor.queue != queues.DUPLICATES
        return by_picture and not (tab.blind and by > 0) and cursor.neighbour(by)

    def can_find_more() -> object:
        return tab.proposal and tab.proposal.entries[0].readable and not tab.blind

    def can_open_grid() -> object:
        return tab.view is tab.single and not tab.blind and cursor.queue != queues.CONFLICTS

    def is_open() -> object:
        return tab.ranker.ranking and not tab.blind

    def toggle_confusion() -> None:
        tab.open_view(None if tab.view is tab.confusion else tab.confusion)

    add("previous", "Previous picture", partial(step, -1), "Left", partial(can_step, -1))
    add("next", "Next picture", partial(step, 1), "Right", partial(can_step, 1))
    help, key = "Show where the model sees the attribute", unless_chosen("O")
    add("overlay", "Overlay", tab.refresh, key, lambda: _is_attribute(tab), help=help, checked=False)
    together, help = partial(tab.open_similar, same_fate=True), "This and its look-alikes"
    add("look_alikes", "Decide together", together, "G", lambda: tab.look_alikes, help=help)
    more, help = partial(tab.open_similar, same_fate=False), "The most similar undecided pictures"
    add("more_like_this", "More like this", more, "M", can_find_more, help=help)
    add("grid", "Grid", tab.open_grid, "P", can_open_grid, help="Go through this queue a page at a time")
    help = "Which classes are taken for which"
    add("confusion", "Confusion", toggle_confusion, unless_chosen("C"), is_open, help=help)
    back, help = partial(tab.open_view, None), "Back to one picture at a time"
    add("back", "Back", back, "Backspace", lambda: tab.view in (tab.page, tab.confusion), help=help)
    help = "Answer blind for a random sample of the rest"
    add("audit", "Audit", partial(tab.open_queue, queues.AUDIT), when=is_open, help=help)
