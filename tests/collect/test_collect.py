import asyncio
import shutil
import socket
import ssl
import threading
from pathlib import Path
from unittest.mock import AsyncMock

import httpx
import pytest

from attrstudio.base import atomic, outputs
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Cancelled, ignore
from attrstudio.base.tables import read_table
from attrstudio.cli.main import main
from attrstudio.collect import commons, web
from attrstudio.collect.credits import RECORD_NAME, read_record
from attrstudio.collect.download import collect
from attrstudio.collect.settings import CollectSettings
from tests.base.environments import FAULTS, faulty_environment
from tests.collect.services import jpeg, running_service, standing_in


@pytest.fixture(autouse=True)
def service(monkeypatch):
    with standing_in(monkeypatch) as service:
        yield service


@pytest.fixture
def run(tmp_path):
    def run(observer=ignore, query="polka dots", **settings):
        return collect(query, tmp_path, CollectSettings(**{"contact": "me@example.org"} | settings), observer)

    return run


@pytest.fixture
def credits(tmp_path):
    return lambda column: [row[column] for _, row in read_table(tmp_path / "credits.csv", [column])]


def test_commons_pages_arrive_in_rank_order_with_credits(service, run, credits):
    service.answer(
        service.commons(3, 1, 2, gsroffset=3, **{"continue": "gsroffset||"}), service.commons(5, 4)
    )
    collected = run()
    assert [p.path.read_bytes() for p in collected.pictures] == [jpeg(number) for number in range(1, 6)]
    assert credits("rank") == list("12345")
    assert [credits(column)[0] for column in ("query", "source", "author", "licence")] == [
        "polka dots", "Wikimedia Commons", "author 1", "CC BY 4.0",
    ]  # fmt: skip
    first, second = service.searches()
    assert first["gsrsearch"] == "polka dots filetype:bitmap"
    assert second == first | {"gsroffset": "3", "continue": "gsroffset||"}
    assert all(
        agent.startswith("attrstudio/") and "(me@example.org)" in agent for *_, agent in service.requests
    )


def test_a_batch_in_parts_is_merged_and_old_continuation_keys_are_dropped(service, run):
    bare = [service.page(number) | {"imageinfo": []} for number in (1, 2)]
    service.answer(
        service.commons(bare[0], 2, iicontinue="x"),
        service.commons(1, bare[1], gsroffset=2),
        {"query": {"pages": {"103": service.page(3)}}},
    )
    assert run().skipped == ()
    assert service.downloads() == [1, 2, 3]
    assert "iicontinue" not in service.searches()[2]


def test_one_file_with_endless_older_versions_ends(service, run):
    older = service.page(1, thumburl=f"{service.url}/thumb/9")
    service.answer(service.commons(1, iistart="2020"), service.commons(older, iistart="2019"))
    assert len(run().pictures) == 1
    assert service.downloads() == [1]


@pytest.mark.parametrize("answer", [{}, {"query": {}}, {"error": {"code": "cirrussearch-offset-too-large"}}])
def test_no_hits(service, run, answer):
    service.answer(answer)
    assert run().shortfall == "Wikimedia Commons has no pictures for “polka dots”."


def test_odd_commons_entries_are_used_or_listed(service, run, credits):
    artist = {"Artist": {"value": '<a href="//x">=Studio &amp;\n<b>Co</b></a>'}}
    service.answer(
        service.commons(
            {"pageid": 101, "index": 1, "title": "File:bare.jpg"},
            service.page(2) | {"imageinfo": [{"thumberror": "too large"}]},
            service.page(3, extmetadata=artist, descriptionurl="javascript:x"),
            service.page(4, extmetadata=[], thumburl=f"{service.url}/thumb/4?utm_source=a.php"),
        )
    )
    collected = run()
    assert [item.path for item in collected.skipped] == ["bare.jpg", "2.jpg"]
    assert [p.path.suffix for p in collected.pictures] == [".jpg", ".jpg"]
    assert (credits("author"), credits("licence")) == (["=Studio & Co", ""], ["", ""])
    assert credits("page_url")[0] == ""
    assert service.requests[-1][1] == {"utm_source": "a.php"}


@pytest.mark.parametrize(
    ("refusals", "waits"),
    [
        ([(200, {"Retry-After": "1"}, {"error": {"code": "maxlag"}})], [5]),
        ([{"error": {"code": "cirrussearch-too-busy-error"}}] * 2, [5, 10]),
        ([(429, {"Retry-After": "17"}, b"<html>")], [17]),
        ([(429, {}, b"<html>")] * 3, [5, 10, 20]),
    ],
)
def test_a_busy_service_is_given_time(service, run, refusals, waits):
    service.answer(*refusals, service.commons(1))
    assert len(run().pictures) == 1
    assert [wait for wait in service.waits if wait > 1] == waits


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((429, {}, b""), "too busy"),
        ({"error": {"code": "maxlag"}}, "too busy"),
        ((429, {"Retry-After": "3600"}, b""), "Try again in 60 minutes"),
        ((429, {"Retry-After": "36000"}, b""), "Try again in 10 hours"),
        ((500, {}, b"<html>Sorry</html>"), "HTTP 500"),
        (b"<html>Please log in</html>", "no search result"),
        ({"query": {"pages": 7}}, "no search result"),
        ({"error": {"code": "x", "info": "Bad\nquery."}}, "refused the search: Bad query."),
    ],
)
def test_a_failed_search_says_why(service, run, answer, message):
    service.answer(answer)
    with pytest.raises(AttrstudioError, match=message):
        run()
    assert len(service.searches()) <= web.ATTEMPTS


def test_an_original_is_never_asked_for(service, run):
    unscaled = service.page(3, url=f"{service.url}/thumb/3?utm_content=original")
    service.answer(service.commons(service.page(1, width=500), service.page(2, width=501), unscaled))
    assert ["too small" in each.reason for each in run().skipped] == [True, True]
    assert service.downloads() == [2]
    assert "size" in service.searches()[0]["iiprop"].split("|")


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "600"}])
def test_one_rationed_picture_is_skipped_but_two_in_a_row_end_it(service, run, credits, headers):
    service.answer(service.commons(1, 2, 3, 4, 5))
    for number in (1, 3, 4):
        service.answer((429, headers, b""), path=f"/thumb/{number}")
    with pytest.raises(AttrstudioError, match="Try again"):
        run()
    assert credits("rank") == ["2"] and 5 not in service.downloads()


def test_refused_pictures_are_called_refused_and_are_not_asked_for_without_end(service, run):
    for number in range(1, 30):
        service.answer((403, {}, b""), path=f"/thumb/{number}")
    service.answer(service.commons(1, 2))
    assert run().shortfall.endswith("Wikimedia Commons refused the request (HTTP 403).")
    service.answer(service.commons(*range(1, 30)))
    with pytest.raises(AttrstudioError, match=r"403.*contact"):
        run(contact="")
    assert max(service.downloads()) == 10


def test_it_stops_at_the_daily_limit_of_thumbnails(service, run, credits):
    service.answer(service.openverse(1, 2, 3))
    service.answer((200, {"x-ratelimit-available-anon_thumbnail": "0"}, jpeg(2)), path="/thumb/2")
    with pytest.raises(AttrstudioError, match="daily limit of pictures"):
        run(service="openverse")
    assert (service.downloads(), credits("rank")) == ([1, 2], ["1", "2"])


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_environment_is_named(run, monkeypatch, tmp_path, fault):
    with faulty_environment(monkeypatch, tmp_path, fault):
        run()


@pytest.mark.parametrize(
    "error", [ssl.SSLError(1, "bad record"), ExceptionGroup("", [OverflowError("port")])]
)
def test_a_fault_that_httpx_leaves_unwrapped_is_not_blamed_on_the_folder(run, monkeypatch, error):
    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", AsyncMock(side_effect=error))
    with pytest.raises(AttrstudioError, match="Cannot reach"):
        run()


@pytest.mark.parametrize("flags", [[], ["--contact", "me@example.org"], ["--service", "openverse"]])
def test_the_command_asks_for_the_contact_that_commons_requires(service, tmp_path, capsys, flags):
    service.answer(service.commons(1) | service.openverse(1))
    main(["collect", "dots", "--out", str(tmp_path), *flags])
    assert ("--contact" in capsys.readouterr().err) == (not flags)


def test_without_a_contact_searches_are_slower(service, run):
    service.answer(service.commons(1, gsroffset=1), service.commons(2))
    run(contact="")
    assert 1 < max(service.waits) <= 6


def test_cancel_during_a_wait_keeps_what_arrived(service, run, credits, monkeypatch):
    monkeypatch.setattr(web, "sleep", asyncio.sleep)
    service.answer(service.commons(1, gsroffset=1), (429, {"Retry-After": "100"}, b""))

    def cancel(progress):
        if progress.stage.startswith("Waiting 100 s"):
            raise Cancelled

    with pytest.raises(Cancelled):
        run(cancel)
    assert credits("rank") == ["1"]


def test_cancel_while_the_server_is_silent(service, run):
    release = threading.Event()
    service.answer(lambda: release.wait(60) and {})

    def cancel(_):
        if service.requests:
            raise Cancelled

    with pytest.raises(Cancelled):
        run(cancel)
    release.set()


def test_no_network(run, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(commons, "ADDRESS", f"http://127.0.0.1:{deaf.getsockname()[1]}/search")
        with pytest.raises(AttrstudioError, match=r"Cannot reach Wikimedia Commons\. Check the network"):
            run()


def test_other_addresses_are_not_visited_even_by_redirect(service, run):
    with running_service() as other:
        service.answer(service.commons(service.page(1, thumburl=f"{other.url}/thumb/1"), 2, 3))
        service.answer((302, {"Location": f"{other.url}/thumb/2"}, b""), path="/thumb/2")
        collected = run()
    assert (len(collected.pictures), len(collected.skipped), other.requests) == (1, 2, [])


def test_openverse_stays_within_its_anonymous_depth(service, run):
    service.answer(*(service.openverse(number, pages=500) for number in range(1, 20)))
    assert len(run(service="openverse", count=1000).pictures) == 12
    assert [(s["page"], s["page_size"]) for s in service.searches()] == [(str(n), "20") for n in range(1, 13)]


def test_openverse_limits_are_called_limits_and_lose_nothing(service, run, credits):
    service.answer(service.openverse(1, pages=3), (401, {}, {"detail": "no"}))
    with pytest.raises(AttrstudioError, match="limit of results"):
        run(service="openverse")
    service.answer((200, {"x-ratelimit-available-ANON_SUSTAINED": "0"}, service.openverse(2, pages=3)))
    with pytest.raises(AttrstudioError, match="daily limit"):
        run(service="openverse")
    assert len(service.searches()) == 3
    assert credits("licence") == ["CC BY-SA 2.0"] * 2


def test_odd_openverse_entries_are_used_or_listed(service, run, credits, tmp_path):
    nulls = service.item(5, creator=None, title=None, width=None, license=None, license_version=None)
    service.answer(service.openverse(1, 2, 3, 4, nulls, 6, 6, service.item(7, title="../a/b\\c: d")))
    service.answer((424, {}, b"{}"), path="/thumb/1")
    service.answer((200, {"Content-Type": "image/jpeg"}, b"<html>Gone</html>"), path="/thumb/2")
    service.answer(jpeg(3) + bytes(web.MAX_REPLY_BYTES), path="/thumb/3")
    service.answer(jpeg(4)[:-40], path="/thumb/4")
    collected = run(service="openverse")
    for item, cause in zip(collected.skipped, ["424", "not a picture", "8 MB", "cut off"], strict=True):
        assert cause in item.reason
    assert sorted(path.name.split("-")[0] for path in tmp_path.glob("*.jpg")) == ["6", "a_b_c_d", "picture"]
    assert service.downloads().count(6) == 1
    assert credits("author") == ["", "author 6", "author 7"]


def test_resuming_downloads_nothing_twice_not_even_what_was_deleted(service, run, credits):
    service.answer(service.openverse(1, 2, 3, 4, 5))
    run(service="openverse", count=2).pictures[0].path.unlink()
    collected = run(service="openverse", count=3)
    assert (len(collected.pictures), collected.new, collected.shortfall) == (3, 2, "")
    assert run(service="openverse", count=3).new == 0
    assert (service.downloads(), credits("rank")) == ([1, 2, 3, 4], ["2", "3", "4"])


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("edit", [None, (b"author 1", b"Ada"), (b"path,", b"my notes,")])
def test_credits_are_replaced_unless_a_person_changed_them(service, run, tmp_path, released, edit):
    service.answer(service.commons(1, 2))
    table = run(count=1).table
    if released:
        (tmp_path / outputs.RECORD_NAME).unlink()
    table.write_bytes(before := table.read_bytes().replace(*edit or (b"", b"")))
    latest = run().table
    assert latest.name == ("credits-2.csv" if edit else "credits.csv")
    assert len(read_table(latest, ["author"])) == 2 and (table.read_bytes() == before) == bool(edit)


def test_credits_that_are_open_in_excel_stop_nothing(service, run, credits, tmp_path, monkeypatch):
    service.answer(service.commons(1, 2))
    table, replace = run(count=1).table, Path.replace

    def as_on_windows(path, target):
        if target == table:
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        patch.setattr(atomic, "_PAUSES", ())
        assert len(read_table(run().table, ["author"])) == 2
    assert (run().table, credits("rank")) == (table, ["1", "2"])
    assert list(tmp_path.glob("*.csv")) == [table]


def test_the_byte_limit_stops_it(service, run):
    service.answer(service.commons(1, 2, 3))
    for number in (1, 2, 3):
        service.answer(jpeg(number) + bytes(600_000), path=f"/thumb/{number}")
    collected = run(megabytes=1)
    assert (len(collected.pictures), collected.shortfall) == (2, "The download limit of 1 MB is reached.")


def test_bad_requests_are_refused_before_anything_is_sent(service, run):
    for mistake in ({"query": " "}, {"query": "x" * 201}, {"contact": "a\nb"}, {"count": 0}):
        with pytest.raises(AttrstudioError):
            run(**mistake)
    assert service.requests == []


def test_a_saved_record_still_opens(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "data" / "collection-1.record", tmp_path / RECORD_NAME)
    assert [(credit.query, credit.rank, credit.author) for credit in read_record(tmp_path)] == [
        ("polka dots", 1, "author 1")
    ]


def test_the_command(service, tmp_path, capsys):
    service.answer(service.openverse(1, 2, 3))
    main(["collect", "rayé & co", "--out", str(tmp_path / "new"), "--service", "openverse", "--count", "2"])
    output = capsys.readouterr()
    assert "2, 2 of them new" in output.out
    assert "neither endorsed nor certified" in output.err
    assert service.searches()[0]["q"] == "rayé & co"
