"""The refined method, as a `Learner`."""

from dataclasses import replace
from functools import partial

from sklearn.metrics import roc_auc_score

from attrstudio.attributes.contract import Activation, Model
from attrstudio.attributes.outline_learning import MOST_MASKS
from attrstudio.attributes.refined import constants
from attrstudio.attributes.refined.augment import pasted, pastings
from attrstudio.attributes.refined.bags import masked_pictures
from attrstudio.attributes.refined.build import build_model
from attrstudio.attributes.refined.examples import swatches
from attrstudio.attributes.refined.held_out import Folds
from attrstudio.attributes.refined.masks import taught
from attrstudio.attributes.refined.model import score_of
from attrstudio.attributes.refined.objective import Solution, Standing
from attrstudio.attributes.refined.review import judge as judge
from attrstudio.attributes.refined.search import FamilySearch, permitted_cues
from attrstudio.attributes.refined.selection import by_gain, evidence_shares, fewest_cues, refitted
from attrstudio.attributes.refined.wording import title_of
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import Learnt, TrainingSet
from attrstudio.attributes.verdicts import beats_chance
from attrstudio.base.arrays import Array
from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import Observer
from attrstudio.features.cues.registry import cue_of, is_built_in, read_cues
from attrstudio.features.superpixels import superpixels
from attrstudio.images.picture import Picture


def measure(settings: LearnSettings, picture: Picture) -> None:
    superpixels(picture)
    read_cues(picture, tuple(filter(is_built_in, permitted_cues(settings))), slice(0, 1))


def pasted_positives(training: TrainingSet, settings: LearnSettings) -> tuple[Picture, ...]:
    return tuple(pasted(training, each)[0] for each in pastings(training, settings.seed) if settings.augment)


def learn(training: TrainingSet, folds: Array, settings: LearnSettings, observer: Observer) -> Learnt:
    """With the named cues; `attributes.deep` learns with the networks."""
    search = FamilySearch(training, folds, settings, observer)
    full = search.best_named()
    assert full, "the settings leave at least one family"
    objective, progress, held_out = search.objective, search.progress, Folds(search)
    smallest, by_fold = fewest_cues(held_out, full)
    solution, gains = by_gain(objective, smallest, progress.allow_cancel)
    covered, tried = held_out.covered(by_fold), [trial.solution for trial in search.trials]
    spare = {key: weights for each in (*reversed(tried), full) for key, weights in each.weights.items()}
    model = replace(
        build_model(objective, solution, spare),
        cut=objective.best_cut(covered),
        examples=swatches(objective, solution),
        shares=_shares(held_out, solution, by_fold, covered),
    )
    if masked := masked_pictures(training)[:MOST_MASKS]:
        progress.begin("Learning from the masks", 0.88)
        unseen = [build_model(objective, each) for each in by_fold]
        if len({held_out.of_picture[index] for index, *_ in masked}) == 1:
            unseen = [model] * len(by_fold)  # that fold's model saw no mask, so it is unlike the final one
        examples = [(unseen[held_out.of_picture[index]], picture, mask) for index, picture, mask in masked]
        model = taught(model, examples, progress.allow_cancel)
    activations = [Activation(key, cue_of(key).title, gain) for key, gain in gains.items()]
    _switch_on(search, solution, activations)
    rivals = [each for each in tried if title_of(each.weights) != model.title][: constants.RUNNERS_UP]
    models = (model, *LOCAL.map(partial(build_model, objective), rivals))
    progress.begin("Done", 1.0)
    progress.plot(objective.standing(solution))
    progress.show(model, activations)
    scores = score_of(covered[: len(folds)], model.cut)
    return Learnt(models, scores, len(search.pastings), tuple(search.notes))


def _shares(folds: Folds, solution: Solution, by_fold: list[Solution], covered: Array) -> dict[str, float]:
    """Each cue's share of the held-out evidence; none has any where there is too little to share."""
    positive = folds.objective.positive[folds.objective.judged]
    auc = roc_auc_score(positive, covered[folds.objective.judged])
    if (
        not solution.weights
        or auc < constants.TELLING_AUC
        or not beats_chance(auc, positive, constants.TELLING_DEVIATIONS)
    ):
        return {}
    # A fold may have kept other cues that say the same, so each learns the final ones.
    starts = ({key: own.weights.get(key, 0 * w) for key, w in solution.weights.items()} for own in by_fold)
    return evidence_shares(folds, folds.refit(refitted, starts))


def _switch_on(search: FamilySearch, final: Solution, activations: list[Activation]) -> None:
    """Show the cues coming on one by one, up to the last."""
    objective, progress = search.objective, search.progress

    def with_first(count: int) -> tuple[Standing, Model]:
        solution = objective.rebiased({each.key: final.weights[each.key] for each in activations[:count]})
        return objective.standing(solution), build_model(objective, solution)

    progress.restart_curves()
    for count, (standing, model) in enumerate(LOCAL.map(with_first, range(1, len(activations))), 1):
        progress.begin("Switching cues on", 0.9 + 0.1 * count / len(activations), count, len(activations))
        progress.plot(standing)
        progress.show(model, activations[:count])
