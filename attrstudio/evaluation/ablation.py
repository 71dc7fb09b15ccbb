"""Learn again with parts of the model taken away, to see what each is worth."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.settings import FAMILIES, LearnSettings
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, ignore
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.evaluation.evaluate import titled_span


def variants(settings: LearnSettings, training: LabelledSet | None = None) -> dict[str, LearnSettings]:
    """The full model, then the paper's two cuts, or the refined model without each family of cues.

    The networks stay if `training` has unsorted pictures, since without them those would go too.
    """
    unsorted = training is not None and bool(training.unsorted)
    if settings.words and training is not None and not (training.positives or unsorted):
        raise AttrstudioError("This model knows its words alone, so there is no part to take away.")
    full = replace(settings, layout=True, geometry=True, without=())
    if settings.method == "paper":
        return {
            "full": full,
            "no layout": replace(full, layout=False),
            "no geometry": replace(full, geometry=False),
        }
    cuts = {f"no {family}": replace(full, without=(family,)) for family in FAMILIES}
    if full.deep and not unsorted:
        cuts["no deep cues"] = full.without_networks()
    return {"full": full, **cuts}


def learn_each(
    wanted: Mapping[str, LearnSettings], training: LabelledSet, name: str, observer: Observer = ignore
) -> Iterator[tuple[str, Attribute]]:
    from attrstudio.attributes.learn import learn  # imports the learners, which takes a while

    for index, (title, settings) in enumerate(wanted.items()):
        yield title, learn(training, settings, titled_span(observer, title, index, len(wanted)), name=name)
