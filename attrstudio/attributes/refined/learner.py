"""The refined method, as a `Learner`."""

from dataclasses import replace

from attrstudio.attributes.contract import Activation
from attrstudio.attributes.refined import constants
from attrstudio.attributes.refined.additive import ByCue
from attrstudio.attributes.refined.augment import pasted, pastings
from attrstudio.attributes.refined.build import build_model
from attrstudio.attributes.refined.model import networks_of, score_of
from attrstudio.attributes.refined.objective import Solution
from attrstudio.attributes.refined.review import judge as judge
from attrstudio.attributes.refined.search import FamilySearch, blend, permitted_cues
from attrstudio.attributes.refined.selection import by_gain, pruned
from attrstudio.attributes.refined.wording import title_of
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import Learnt, TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer
from attrstudio.features.cues.registry import cue_of, read_cues
from attrstudio.images.picture import Picture


def measure(settings: LearnSettings, picture: Picture) -> None:
    read_cues(picture, permitted_cues(settings), slice(0, 1))


def pasted_positives(training: TrainingSet, settings: LearnSettings) -> tuple[Picture, ...]:
    return tuple(pasted(training, each)[0] for each in pastings(training, settings.seed) if settings.augment)


def learn(training: TrainingSet, folds: Array, settings: LearnSettings, observer: Observer) -> Learnt:
    search = FamilySearch(training, folds, settings, observer)
    parts = search.with_deep(search.best_named())
    objective, progress, solutions = search.objective, search.progress, [part.solution for part in parts]
    progress.begin("Choosing cues", 0.85)
    kept = (s if networks_of(s.weights) else pruned(objective, s, progress.allow_cancel) for s in solutions)
    solution = blend(kept, constants.DEEP_SHARE)
    order = by_gain(objective, solution, progress.allow_cancel)
    solution = replace(solution, weights={key: solution.weights[key] for key in order})
    _, covered, cut = search.held_out(parts, constants.DEEP_SHARE)
    tried = [trial.solution for trial in search.trials]
    spare = {key: weights for each in (*reversed(tried), *solutions) for key, weights in each.weights.items()}
    model = replace(build_model(objective, solution, spare), cut=cut)
    activations = _activate(search, solution, model.exemplars)
    rivals = [each for each in tried if title_of(each.weights) != model.title][: constants.RUNNERS_UP]
    models = (model, *(build_model(objective, rival) for rival in rivals))
    progress.begin("Done", 1.0)
    progress.show(model, activations)
    return Learnt(models, score_of(covered, cut), len(search.pastings), tuple(search.notes))


def _activate(search: FamilySearch, final: Solution, exemplars: ByCue) -> list[Activation]:
    """Switch the chosen cues on one by one, to measure what each adds."""
    activations: list[Activation] = []
    objective, progress, keys = search.objective, search.progress, list(final.weights)
    progress.restart_curves()
    for count, key in enumerate(keys, 1):
        progress.begin("Switching cues on", 0.9 + 0.1 * (count - 1) / len(keys), count, len(keys))
        weights = {key: final.weights[key] for key in keys[:count]}
        solution = final if count == len(keys) else objective.rebiased(weights)
        gain = progress.plot(objective, solution) - sum(earlier.gain for earlier in activations)
        activations.append(Activation(key, cue_of(key).title, gain))
        progress.show(build_model(objective, solution, exemplars=exemplars), activations)
    return activations
