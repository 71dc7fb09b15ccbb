from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attrstudio.attributes.settings import LearnSettings
from attrstudio.images.find import Found
from attrstudio.project.history import History
from attrstudio.project.intake import with_found
from attrstudio.project.labelled import LabelledDigests
from attrstudio.project.state import RUNS_KEPT, Project, Run, Study, describe_settings

STUDY = Study("red", positive=("a", "b", "c", "both"), negative=("x", "y", "both"), test=("a", "t"))


def run(number, inputs=None, seed=None):
    settings = LearnSettings(seed=number if seed is None else seed)
    return Run(f"{number}.attr", number, "refined", settings, inputs or STUDY.inputs())


def test_a_confirmed_label_moves_its_picture_or_overrules_its_set():
    study = Study("red", positive=("a",), test=("a", "t"), truth=LabelledDigests(("t",), (), {"t": "m"}))
    moved, overruled = (study.confirmed("a", "negative", move=move) for move in (True, False))
    assert (moved.positive, overruled.positive) == ((), ("a",))
    assert moved.inputs() == overruled.inputs() == LabelledDigests((), ("a",), {}, ("a",))
    assert moved.test == overruled.test == ("t",)
    assert study.moved("test", "positive", ["t"]).truth == LabelledDigests()


def test_decisions_outrank_folder_labels_and_leave_the_sets_alone():
    decisions = {"a": "negative", "b": "exclude", "c": "unsure", "x": "positive", "both": "positive"}
    study = STUDY.decided(decisions | {"t": "positive", "gone": "positive"})
    assert study.inputs() == LabelledDigests(("c", "both", "x"), ("y", "a"), {}, ("a", "both", "x"))
    assert (study.positive, study.test) == (STUDY.positive, STUDY.test)
    assert STUDY.decided(decisions).decided(dict.fromkeys(decisions)) == STUDY


def test_moving_a_picture_overrules_an_earlier_decision():
    study = STUDY.decided({"b": "positive"}).moved("positive", "negative", ["b"])
    assert "b" in study.inputs().negative
    assert "b" not in study.inputs().positive


def test_a_run_is_stale_exactly_while_its_inputs_differ():
    learnt = run(1)
    assert STUDY.removed("positive", ["b"]).is_stale(learnt)
    assert STUDY.decided({"b": "negative"}).is_stale(learnt)
    assert not STUDY.removed("positive", ["b"]).added("positive", ["b"]).is_stale(learnt)
    assert not STUDY.added("test", ["new"]).decided({"b": "unsure"}).is_stale(learnt)
    assert not STUDY.is_stale(replace(learnt, inputs=None))


def test_a_repeated_run_takes_the_place_of_its_twin():
    study = STUDY.with_run(run(1, seed=0)).with_run(run(2)).with_run(run(3, seed=0))
    assert [item.number for item in study.runs] == [2, 3]


def test_the_oldest_runs_go_but_never_the_one_on_show():
    study = STUDY.with_run(run(0))
    for number in range(1, 20):
        study = study.with_run(run(number), show=False)
    assert (len(study.runs), study.run.number, study.runs[-1].number) == (RUNS_KEPT, 0, 19)


def test_new_attributes_replace_an_unused_one_and_get_names_of_their_own():
    project = Project().with_new([Study("red"), Study("red")]).with_new([Study("red")])
    assert [study.name for study in project.studies] == ["red", "red 2", "red 3"]
    assert project.study.name == "red 3"


def test_deleting_the_last_attribute_leaves_an_empty_one():
    assert Project((STUDY,)).without(STUDY.id).is_empty


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (LearnSettings(), "refined"),
        (LearnSettings(method="paper", layout=False, without=("shape",)), "paper, no layout"),
        (
            LearnSettings(deep=True, without=("shape",), layout=False, seed=2),
            "refined, networks, no shape, seed 2",
        ),
    ],
)
def test_a_run_is_named_by_the_settings_that_matter(settings, words):
    assert describe_settings(settings) == words


@given(st.lists(st.sampled_from(["undo", "redo", "a", "b", "c"]), max_size=30))
def test_undo_and_redo_walk_a_list_of_states(moves):
    history = History(Project((STUDY,)))
    names, at = ["red"], 0
    for move in moves:
        if move in ("undo", "redo"):
            getattr(history, move)()
            at = min(max(at + (1 if move == "redo" else -1), 0), len(names) - 1)
        else:
            history.edit(move, lambda p, name=move: p.with_study(STUDY.id, lambda s: replace(s, name=name)))
            if move != names[at]:
                names, at = [*names[: at + 1], move], at + 1
        assert history.project.study.name == names[at]


def test_a_run_outlives_undo():
    history = History(Project((STUDY,)))
    history.edit("Decide", lambda p: p.with_study(STUDY.id, lambda s: s.decided({"a": "exclude"})))
    history.amend(lambda p: p.with_study(STUDY.id, lambda s: s.with_run(run(1))), everywhere=True)
    history.undo()
    assert (history.project.study.decisions, history.project.study.run) == ({}, run(1))


@pytest.mark.parametrize("twin", ["Rosé  wine", "ROSÉ WINE", "rose\u0301 wine"])
def test_no_path_gives_two_attributes_one_name(twin):
    project = Project((Study("rosé wine"), other := Study("attribute 2")), other.id)
    changed = (
        project.with_new([Study(twin)]),
        project.with_study(other.id, lambda study: replace(study, name=twin)),
        project.with_study(other.id, lambda study: with_found(study, "positive", Found((), ()), twin)),
        project.with_words(twin),
    )
    assert [each.study.name.split()[-2:] for each in changed] == [[twin.split()[-1], "2"]] * 4
