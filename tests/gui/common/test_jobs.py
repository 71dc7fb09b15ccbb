import os
import threading

import pytest

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Progress, counted
from attrstudio.gui.common.jobs import JobSlot, Lookup


def test_progress_rises_to_the_end_and_the_last_snapshot_is_never_lost(session, settle):
    def work(observer):
        observer(Progress("Start", 0.0, snapshot="only"))
        return sum(counted(range(100), 100, "Count", observer))

    seen, results = [], []
    job = session.jobs.start("Count", work, results.append)
    job.progressed.connect(seen.append)
    job.ended.connect(results.append)
    settle()
    fractions = [progress.fraction for progress in seen]
    assert fractions == sorted(fractions)
    assert (seen[-1].done, seen[-1].fraction, results) == (100, 1.0, [4950, "finished"])
    assert [progress.snapshot for progress in seen if progress.snapshot] == ["only"]


@pytest.mark.linux
def test_workers_give_way_to_the_windows_thread(session, settle):
    before, found = os.nice(0), []
    session.jobs.start("Job", lambda observer: os.nice(0), found.append)
    for bulk in (False, True):
        session.jobs.submit(lambda: os.nice(0), lambda niceness, error: found.append(niceness), bulk=bulk)
    settle()
    assert found == [min(before + 10, 19)] * 3
    assert os.nice(0) == before


def test_a_cancelled_job_delivers_nothing_even_if_it_ran_to_the_end(session, settle):
    results = []
    job = session.jobs.start("Quick", lambda observer: 1, results.append)
    job.cancel()
    settle()
    assert (job.outcome, results) == ("cancelled", [])


def test_errors_are_shown_and_only_unexpected_ones_are_logged(session, settle, caplog):
    def refuse(observer):
        raise AttrstudioError("Too few.")

    session.expects_a_fault = True
    session.jobs.start("Refuse", refuse)
    settle()
    assert not caplog.records
    job = session.jobs.start("Break", lambda observer: 1 / 0)
    settle()
    assert job.outcome == "failed"
    assert session.notices[0].text == "Too few."
    assert "ZeroDivisionError" in session.notices[1].text
    assert "Traceback" in caplog.text


def test_only_the_latest_request_is_answered(session, settle):
    gate, worked, answers = threading.Event(), [], []
    lookup = Lookup(session.jobs, session)
    for number in range(5):
        lookup.request(lambda n=number: (gate.wait(60), worked.append(n), n)[2], answers.append)
    gate.set()
    settle()
    assert (worked, answers) == ([0, 4], [4])


def test_a_slot_is_heard_from_only_for_its_latest_job(qtbot, session, settle):
    gate, heard = threading.Event(), []
    slot = JobSlot(session.jobs, session)
    slot.ended.connect(lambda outcome: heard.append((outcome, slot.job)))
    first = slot.start("First", lambda observer: "first", heard.append)
    second = slot.start("Second", lambda observer: gate.wait(60) and "second", heard.append)
    qtbot.waitUntil(lambda: not first.running)
    assert (first.outcome, slot.job, heard) == ("cancelled", second, [])
    gate.set()
    settle()
    assert heard == ["second", ("finished", None)]


def test_a_slot_tells_of_a_cancelled_job_but_not_of_a_discarded_one(session, settle):
    heard, slot = [], JobSlot(session.jobs, session)
    slot.ended.connect(heard.append)
    for stop in (slot.cancel, slot.discard):
        slot.start("Quick", lambda observer: "result", heard.append)
        stop()
        settle()
    assert (heard, slot.job) == (["cancelled"], None)
