"""What programs may rely on. These lists may grow, but nothing may leave them."""

import inspect
from dataclasses import fields
from operator import attrgetter

import click
import pytest

import attrstudio
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.summary import summary
from attrstudio.cli.main import cli
from tests.attributes.shapes import learnt

PARAMETERS = {
    "load_image": "path",
    "search": "folder query models",
    "AttributeModel.learn": "positive negative name masks unlabelled positive_label cues settings",
    "AttributeModel.load": "path cues",
    "AttributeModel.score": "self pictures",
    "AttributeModel.save": "self path",
    "AttributeModel.inspect": "self",
    "AttributeModel.detect": "self image",
    "AttributeModel.apply": "self paths out scores_only",
    "review": "positive negative positive_label deep seed",
    "Finding": "score present mask overlay likelihood regions log_odds contributions",
    "AttributeClassifier": "method deep words clutter augment layout geometry without accept seed cues "
    "positive_label",
    "evaluate": "models positive negative masks positive_label by_picture",
    "SegmentationModel.train": "images labels classes deep seed",
    "SegmentationModel.load": "path",
    "SegmentationModel.save": "self path",
    "SegmentationModel.segment": "self image unary_only",
}
FLAGS = {
    "demo": "out",
    "learn": "positive negative out method deep seed clutter no-clutter augment no-augment without "
    "layout no-layout geometry no-geometry scheduler masks accept words unlabelled",
    "inspect": "json",
    "apply": "out scores-only scheduler every",
    "evaluate": "positive negative masks train-positive train-negative train-masks ablation out "
    "baselines seeds",
    "repeat": "pictures out",
    "review": "positive negative out decisions cleaned deep seed scheduler name format",
    "collect": "out service count megabytes contact",
    "crf train": "images labels classes out deep lecture seed scheduler",
    "crf apply": "out unary-only scheduler",
    "search": "out model scheduler",
    "cache": "clear",
}


def test_the_exported_names_and_settings():
    assert set(attrstudio.__all__) == {name.split(".")[0] for name in PARAMETERS} | {"AttrstudioError"}
    assert issubclass(attrstudio.AttrstudioError, Exception)
    assert isinstance(attrstudio.AttributeModel.cues, property)
    assert isinstance(attrstudio.SegmentationModel.classes, property)
    assert {item.name for item in fields(LearnSettings)} == {
        "method", "deep", "seed", "clutter", "augment", "without", "layout", "geometry", "accept", "words",
        "cues",
    }  # fmt: skip


@pytest.mark.parametrize("name", PARAMETERS)
def test_the_parameters(name):
    assert " ".join(inspect.signature(attrgetter(name)(attrstudio)).parameters) == PARAMETERS[name]


@pytest.mark.parametrize("name", FLAGS)
def test_the_flags(name):
    command = cli
    for word in name.split():
        command = command.get_command(click.Context(command), word)
    flags = {
        flag[2:] for each in command.params for flag in each.opts + each.secondary_opts if flag[:2] == "--"
    }
    assert flags == set(FLAGS[name].split())


@pytest.mark.parametrize(
    ("method", "own"), [("refined", "families"), ("paper", "arity appearance adjacent beta")]
)
def test_the_keys_of_inspect(method, own):
    found = summary(learnt("red", method))
    assert set(found) == {
        "name",
        "method",
        "sentence",
        "resembles",
        "active",
        "threshold",
        "settings",
        "report",
        *own.split(),
    }
    assert set(found["report"]) == {
        "positives", "negatives", "generated_negatives", "pasted_positives", "auc", "held_out", "wrong_share",
        "separates", "notes", "wrong_range", "masks", "shortcuts", "auc_with_shortcuts", "guessed",
    }  # fmt: skip
