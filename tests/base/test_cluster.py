"""A real scheduler and worker processes, all started here and all on loopback."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

import numpy as np
import pytest
from PIL import Image

from attrstudio.base import cluster
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import LOCAL
from attrstudio.base.feature_store import user_store
from attrstudio.cli.main import main
from attrstudio.features import superpixels
from attrstudio.features.remote import StoreFilling
from attrstudio.images.picture import Picture
from tests.crf.scenes import scene, write_set

distributed = pytest.importorskip("distributed")
_WORKER = """
import asyncio, sys
from distributed import Worker
async def work():
    async with Worker(sys.argv[1], host="127.0.0.1", nthreads=1, dashboard_address="127.0.0.1:0",
                      local_directory=sys.argv[2], memory_limit=0) as worker:
        await worker.finished()
asyncio.run(work())
"""


def scheduler():
    return distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", scheduler_port=0, dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )  # fmt: skip


@contextmanager
def worker(address, folder):
    """With a cache of its own, as on another machine."""
    command = [sys.executable, "-c", _WORKER, address, str(folder)]
    with subprocess.Popen(command, env=os.environ | {"ATTRSTUDIO_CACHE": str(folder)}) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with scheduler() as local, ExitStack() as stack:
        address = local.scheduler_address
        workers = [stack.enter_context(worker(address, tmp_path_factory.mktemp("worker"))) for _ in range(2)]
        local.wait_for_workers(2, 180)
        yield address, workers


def files(folder, seeds):
    for seed in seeds:
        Image.fromarray(scene(seed)[0]).save(folder / f"{seed}.png")
    return [Picture.from_file(folder / f"{seed}.png") for seed in seeds]


def test_losing_a_worker_mid_run_changes_nothing(running, tmp_path):
    address, workers = running
    pictures = files(tmp_path, range(100, 140))

    def total(weights, picture):
        return picture.name, float((picture.pixels() @ weights).sum())

    function, results = partial(total, np.array([1.0, 2, 3])), []
    with cluster.connect(address) as executor:
        for result in executor.map(function, pictures):
            results.append(result)
            if len(results) == 5:
                workers[0].kill()
    assert results == list(LOCAL.map(function, pictures))


def test_workers_need_not_see_our_disk_and_their_errors_reach_us(running, tmp_path):
    def describe(picture):
        picture.path.unlink()
        if picture.name == "2.png":
            raise AttrstudioError("not this one")
        return picture.pixels().shape

    with cluster.connect(running[0]) as executor:
        results = executor.map(describe, files(tmp_path, (1, 2)))
        assert next(results) == (40, 61, 3)
        with pytest.raises(AttrstudioError, match="not this one"):
            next(results)


def test_paths_cross_between_windows_and_unix(running, tmp_path, monkeypatch):
    monkeypatch.setattr(type(Path()), "__reduce__", lambda path: pytest.fail(f"{path} was pickled"))
    foreign = PurePosixPath("/photos/a.png") if os.name == "nt" else PureWindowsPath(r"C:\photos\a.png")
    with cluster.connect(running[0]) as executor:
        work = partial(lambda held, item: (held, item[0], item[0].name), {"folder": tmp_path})
        [(held, returned, name)] = executor.map(work, [(foreign,)])
    assert (held, returned, name) == ({"folder": tmp_path}, foreign, "a.png")
    assert held["folder"].is_dir()


def test_measurements_come_home_to_the_cache(running, tmp_path, monkeypatch):
    (picture,) = files(tmp_path, [200])
    expected = superpixels.superpixels(picture)
    user_store().clear()
    with cluster.connect(running[0]) as executor:
        assert len(list(StoreFilling(executor).map(superpixels.superpixels, [picture]))) == 1
    monkeypatch.delattr(superpixels, "measure_superpixels")
    np.testing.assert_array_equal(superpixels.superpixels(picture).labels, expected.labels)


@pytest.mark.slow
def test_every_command_writes_what_it_writes_locally(running, tmp_path, monkeypatch):
    sent, send = [], cluster.Cluster.map
    monkeypatch.setattr(cluster.Cluster, "map", lambda *given: sent.append(given) or send(*given))
    monkeypatch.setattr(type(Path()), "__reduce__", lambda path: pytest.fail(f"{path} was pickled"))
    images, labels, classes = write_set(tmp_path, 5)
    (tmp_path / "plain").mkdir()
    for seed in range(5):
        Image.fromarray(scene(seed)[0][..., ::-1]).save(tmp_path / f"plain/{seed}.png")
    sets = "--positive", images, "--negative", tmp_path / "plain"
    for out, flags in ((tmp_path / "local", ()), (tmp_path / "remote", ("--scheduler", running[0]))):
        user_store().clear()
        for arguments in (
            (
                "crf",
                "train",
                "--images",
                images,
                "--labels",
                labels,
                "--classes",
                classes,
                "--out",
                out / "m.crf",
            ),
            ("crf", "apply", out / "m.crf", images, "--out", out / "labels"),
            ("learn", *sets, "--method", "paper", "--no-clutter", "--out", out / "m.attr"),
            ("learn", *sets, "--no-clutter", "--no-augment", "--out", out / "refined.attr"),
            ("apply", out / "m.attr", images, "--out", out / "masks"),
        ):
            sent.clear()
            main([str(each) for each in (*arguments, *flags)])
            assert bool(sent) == bool(flags), arguments  # ignoring the flag would give equal files too
    local, remote = (
        {path.relative_to(out): path.read_bytes() for path in out.rglob("[!.]*.*")}
        for out in (tmp_path / "local", tmp_path / "remote")
    )
    assert len(local) == 26 and [name for name in local if local[name] != remote[name]] == []


def test_a_cluster_without_workers_says_so(monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_PATIENCE", 0.2)
    with (
        scheduler() as local,
        pytest.raises(AttrstudioError, match="no workers"),
        cluster.connect(local.scheduler_address),
    ):
        pass


def test_a_silent_address_says_so(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, so that nothing else can answer there
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(AttrstudioError, match="No Dask scheduler answers"), cluster.connect(address):
            pass


def test_a_missing_extra_says_what_to_install(running, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(AttrstudioError, match=r"\[cluster\]"), cluster.connect(running[0]):
        pass


def test_losing_the_scheduler_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 1)
    with (
        scheduler() as local,
        worker(local.scheduler_address, tmp_path),
        cluster.connect(local.scheduler_address) as executor,
    ):
        results = executor.map(abs, range(1000))
        assert next(results) == 0
        local.close()
        with pytest.raises(AttrstudioError, match="connection to the Dask scheduler was lost"):
            list(results)
