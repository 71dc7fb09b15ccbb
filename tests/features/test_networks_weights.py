import hashlib
import os
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from huggingface_hub import close_session, constants, try_to_load_from_cache

from attrstudio import AttrstudioError
from attrstudio.base.jobs import Cancelled
from attrstudio.features.networks import backbone, weights
from attrstudio.features.networks.backbone import FILE
from attrstudio.features.networks.registry import BACKBONES
from tests.base.environments import FAULTS, faulty_environment

BODIES = {
    "dinov2": np.random.default_rng(0).bytes(2_000_000),
    "siglip2": np.random.default_rng(1).bytes(3_000_000),
}
TOKENIZER = np.random.default_rng(2).bytes(1000)
DINO = BODIES["dinov2"]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        hub.starts.append(start)
        if self.path not in hub.files:
            return self.send_error(404)
        body = hub.files[self.path][start if hub.ranges else 0 :]
        self.send_response(206 if hub.ranges else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: hub.cut_after])

    def log_message(self, *arguments):
        pass


def address(name):
    return f"/{BACKBONES[name].repository}/resolve/{BACKBONES[name].revision}/{BACKBONES[name].filename}"


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """A stand-in on loopback, whose files count as the right weights, and a machine that has none."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    bodies = BODIES | {"siglip2-text": TOKENIZER}
    server.files = {address(name): body for name, body in bodies.items()}
    server.starts, server.ranges, server.cut_after = [], True, None
    server.handle_error = lambda *arguments: None  # a cancelled download hangs up
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    for variable in ("ATTRSTUDIO_WEIGHTS", "HF_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(backbone, "data_folder", lambda: tmp_path / "data")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    for name, body in bodies.items():
        small = replace(BACKBONES[name], download_bytes=len(body), sha256=hashlib.sha256(body).hexdigest())
        monkeypatch.setitem(BACKBONES, name, small)
    yield server
    server.shutdown()
    server.server_close()


def put(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(body)
    return path


def missing():
    return [network.name for network in weights.missing(BODIES)]


def on_disk(name):
    return BACKBONES[name].file().read_bytes()


def cancel_half_way(progress):
    if progress.fraction > 0.5:
        raise Cancelled


def test_weights_are_downloaded_once_with_progress_in_megabytes():
    with pytest.raises(AttrstudioError, match=r"SigLIP 2.*not been downloaded"):
        weights.require(["siglip2"])
    seen = []
    weights.obtain(["dinov2", "siglip2", "dinov2"], seen.append)
    assert {name: on_disk(name) for name in BODIES} == BODIES
    fractions = [progress.fraction for progress in seen]
    assert fractions == sorted(fractions)
    assert (seen[0].stage, seen[0].fraction, seen[0].total) == ("Downloading DINOv2, MB", 0, 2)
    assert (seen[-1].stage, seen[-1].fraction, seen[-1].done) == ("Downloading SigLIP 2, MB", 1, 3)
    weights.obtain(BODIES, pytest.fail)


def test_words_need_the_picture_tower_s_file_and_the_tokenizer_but_pictures_need_no_tokenizer(
    hub, monkeypatch
):
    assert [network.name for network in weights.missing(["siglip2-text"])] == ["siglip2", "siglip2-text"]
    weights.obtain(["siglip2"])
    assert len(hub.starts) == 1
    with pytest.raises(AttrstudioError, match="tokenizer"):
        weights.require(["siglip2-text"])
    weights.obtain(["siglip2-text"])
    assert (len(hub.starts), on_disk("siglip2-text")) == (2, TOKENIZER)
    monkeypatch.setattr(backbone, "find_spec", lambda name: name != "tokenizers")
    assert weights.missing(["siglip2", "siglip2-text"]) == (BACKBONES["siglip2-text"],)


def test_a_folder_gives_the_tokenizer_too(tmp_path):
    put(tmp_path / "stick" / FILE, BODIES["siglip2"])
    put(tmp_path / "stick" / "tokenizer.json", TOKENIZER)
    weights.use_folder(tmp_path / "stick")
    assert not weights.missing(["siglip2-text"])


@pytest.mark.parametrize("ranges", [True, False])
def test_a_cancelled_download_resumes_or_starts_again_if_the_server_cannot(hub, ranges):
    with pytest.raises(Cancelled):
        weights.obtain(["dinov2"], cancel_half_way)
    assert "dinov2" in missing()
    hub.ranges, seen = ranges, []
    weights.obtain(["dinov2"], seen.append)
    assert 1_000_000 < hub.starts[1] < 2_000_000
    assert min(progress.fraction for progress in seen) > 0.5
    assert on_disk("dinov2") == DINO


def test_a_download_that_is_cut_off_resumes_even_after_a_sign_in_page(hub):
    hub.cut_after = 1_200_000
    with pytest.raises(AttrstudioError, match="Try again"):
        weights.obtain(["dinov2"])
    hub.cut_after, hub.ranges, hub.files[address("dinov2")] = None, False, b"<html>Please sign in</html>"
    with pytest.raises(AttrstudioError, match="some other file"):
        weights.obtain(["dinov2"])
    hub.ranges, hub.files[address("dinov2")] = True, DINO
    weights.obtain(["dinov2"])
    assert hub.starts[-1] > 900_000
    assert on_disk("dinov2") == DINO


@pytest.mark.parametrize("body", [DINO[::-1], DINO[:-1], DINO * 2], ids=["changed", "short", "long"])
def test_a_damaged_download_is_not_kept(hub, body):
    hub.files[address("dinov2")] = body
    with pytest.raises(AttrstudioError, match="damaged"):
        weights.obtain(["dinov2"])
    hub.files[address("dinov2")] = DINO
    weights.obtain(["dinov2"])
    assert hub.starts == [0, 0]


def test_a_second_download_of_one_file_is_refused_while_the_first_runs():
    def meddle(progress):
        if not progress.fraction:
            with pytest.raises(AttrstudioError, match="Another attrstudio"):
                weights.obtain(["dinov2"])

    weights.obtain(["dinov2"], meddle)
    assert on_disk("dinov2") == DINO


@pytest.mark.parametrize("cause", ["offline mode", "HTTP 404", "network connection"])
def test_a_download_that_cannot_start_says_why_in_one_line(hub, monkeypatch, cause):
    hub.files = {}
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", cause == "offline mode")
    if cause == "network connection":
        hub.shutdown()
        hub.server_close()
    with pytest.raises(AttrstudioError, match=rf"\A.*{cause}.*Everything but deep cues works without it.\Z"):
        weights.obtain(["dinov2"])
    assert len(hub.starts) == (cause == "HTTP 404")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_environment_is_named(monkeypatch, tmp_path, request, fault):
    close_session()  # the library's client reads the environment when it is made
    request.addfinalizer(close_session)
    with faulty_environment(monkeypatch, tmp_path, fault):
        weights.obtain(["dinov2"])


def test_hf_home_and_hf_hub_offline_are_read_from_the_environment(hub, tmp_path):
    code = "from attrstudio.features.networks import weights; weights.obtain(['dinov2'])"
    environment = {name: value for name, value in os.environ.items() if name != "HF_HUB_CACHE"} | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "HF_HOME": str(tmp_path),
        "HF_HUB_OFFLINE": "1",
    }
    run = subprocess.run([sys.executable, "-c", code], env=environment, text=True, capture_output=True)
    assert "offline mode" in run.stderr and str(tmp_path / "hub") in run.stderr
    assert not hub.starts and not (tmp_path / "hub").exists()


def test_weights_are_found_where_the_first_release_kept_them(tmp_path, monkeypatch):
    put(tmp_path / "data" / "dinov2-small" / FILE, DINO)
    assert missing() == ["siglip2"]
    monkeypatch.setenv("ATTRSTUDIO_WEIGHTS", str(tmp_path / "chosen"))
    assert missing() == ["dinov2", "siglip2"]
    put(tmp_path / "chosen" / FILE, DINO)
    assert missing() == ["siglip2"]
    put(tmp_path / "chosen" / "siglip2-base-patch16-224" / FILE, BODIES["siglip2"])
    assert missing() == []


def test_with_hf_home_the_weights_are_shared_with_other_programs(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    weights.obtain(["dinov2"])
    dino = BACKBONES["dinov2"]
    assert try_to_load_from_cache(dino.repository, FILE, tmp_path / "hub", dino.revision) == str(dino.file())
    monkeypatch.delenv("HF_HOME")
    assert missing() == ["siglip2"]


def test_a_file_on_disk_that_is_short_is_replaced_and_one_that_is_changed_is_named(tmp_path):
    path = put(tmp_path / "data" / "dinov2-small" / FILE, DINO[:100])
    weights.obtain(["dinov2"])
    assert BACKBONES["dinov2"].verified_file() == path
    path.write_bytes(DINO[::-1])
    with pytest.raises(AttrstudioError, match=r"dinov2-small.*damaged"):
        BACKBONES["dinov2"].verified_file()


def test_a_folder_gives_whichever_weights_it_holds(hub, tmp_path):
    folder = tmp_path / "stick"
    with pytest.raises(AttrstudioError, match=f"has no {FILE}"):
        weights.use_folder(folder)
    put(folder / "a" / FILE, DINO[::-1])
    with pytest.raises(AttrstudioError, match="damaged"):
        weights.use_folder(folder)
    put(folder / "b" / "c" / "renamed.safetensors", BODIES["siglip2"])
    with pytest.raises(Cancelled):
        weights.use_folder(folder, cancel_half_way)
    assert not [path for path in (tmp_path / "data").rglob("*") if path.is_file()]
    assert weights.use_folder(folder) == (BACKBONES["siglip2"],)
    put(folder / "z" / FILE, DINO)
    assert weights.use_folder(folder) == tuple(map(BACKBONES.get, BODIES))
    assert {name: on_disk(name) for name in BODIES} == BODIES
    assert not hub.starts


def test_without_the_packages_nothing_is_ready_or_downloaded(hub, tmp_path, monkeypatch):
    put(tmp_path / "data" / "dinov2-small" / FILE, DINO)
    monkeypatch.setattr(backbone, "find_spec", lambda name: name != "onnxruntime")
    assert missing() == ["dinov2", "siglip2"]
    with pytest.raises(AttrstudioError, match="pip install"):
        weights.obtain(["siglip2"])
    assert not hub.starts


def test_an_unknown_network_is_named():
    with pytest.raises(AttrstudioError, match="dinov9"):
        weights.require(["dinov9"])


def test_asking_what_is_missing_loads_no_heavy_package():
    code = (
        "import sys; from attrstudio.features.networks import weights; weights.missing(['dinov2'])\n"
        "print([name for name in ('onnx', 'onnxruntime', 'huggingface_hub.utils') if name in sys.modules])"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == "[]"
