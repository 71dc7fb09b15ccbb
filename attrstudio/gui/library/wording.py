"""What the tab says about its state."""

from attrstudio.base.names import as_text
from attrstudio.gui.common.widgets import plural
from attrstudio.gui.library.findings import Question
from attrstudio.gui.library.hits import Hits
from attrstudio.gui.library.indexer import Indexer

# Each target's menu entry, key and tooltip. A plain letter would act on a query typed in the wrong place.
SENDING = {
    "positive": ("Add to Positive", "Alt+P", "These pictures have the attribute"),
    "negative": ("Add to Negative", "Alt+N", "These pictures lack the attribute"),
    "test": ("Add to Test", "Alt+T", "See what the model says of these pictures"),
    "review": ("Send to Review", "Alt+R", "Add them as positives, and decide on each in Review"),
}


def empty(indexer: Indexer, hits: Hits) -> tuple[str, str]:
    """The title and the hint, while there is no picture to show."""
    if not indexer.folders:
        return (
            "Search your own pictures",
            "Drop a folder of any size here. Then find pictures by words, by the attributes that you have "
            "learnt, or by an example. Nothing is moved, changed or sent anywhere.",
        )
    if indexer.lacks_network:
        return "Searching needs a pretrained network", "It is downloaded once, and runs on this computer."
    if indexer.busy or hits.busy:
        return "Looking through your folders…", "The first pictures appear in a moment."
    if trouble(indexer, hits):
        return "No picture is indexed yet", ""
    return "There are no pictures in these folders", "Drop another folder here."


def trouble(indexer: Indexer, hits: Hits) -> tuple[str, str] | None:
    """What keeps the hits from being complete, and the words of the button that tries again."""
    if error := hits.error or indexer.error:
        return error, "Try again"
    if indexer.lacks_network and indexer.folders:
        return "New pictures are not indexed until the network has been downloaded.", "Download…"
    if indexer.paused:
        return "Indexing is paused. What it has done so far is kept.", "Resume"
    if missing := indexer.missing:
        others = f" and {plural(len(missing) - 1, 'other folder')}" * (len(missing) > 1)
        return (
            f"Cannot find {as_text(str(missing[0]))}{others}. Is the drive connected? "
            "What was indexed is kept, and can still be searched.",
            "Look again",
        )
    return None


def count(indexer: Indexer, hits: Hits) -> str:
    total = len(hits.findings.contents) if hits.findings else 0
    text = f"{len(hits.order):,} of " * (len(hits.order) != total) + plural(total, "picture")
    if hits.findings and hits.findings.question is not hits.question and hits.busy:
        return f"{text} · searching…"
    if indexer.busy:
        return f"{text} · still indexing"
    return text + f" · {plural(len(indexer.skipped), 'file')} skipped" * bool(indexer.skipped)


def example(question: Question) -> str:
    name = as_text(question.example.name) if question.example else ""
    return f"Like {'a part of ' * bool(question.region)}{name[:40]}"
