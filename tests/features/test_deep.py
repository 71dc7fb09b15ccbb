import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from attrstudio import AttrstudioError
from attrstudio.attributes.file import load_attribute, save_attribute
from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import FAMILIES, LearnSettings
from attrstudio.base.jobs import Cancelled
from attrstudio.features.deep import weights
from attrstudio.features.deep.network import run_network
from tests.attributes.shapes import accuracy, learnt, pictures

BODY = bytes(range(256)) * 4000


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in on loopback, whose `body` counts as the right weights at first."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.body = BODY
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("ATTRSTUDIO_WEIGHTS", str(tmp_path / "weights"))
    monkeypatch.setattr(weights, "DOWNLOAD_BYTES", len(BODY))
    monkeypatch.setattr(weights, "_SHA256", hashlib.sha256(BODY).hexdigest())
    yield server
    server.shutdown()
    server.server_close()


def test_weights_are_downloaded_once_with_progress(hub):
    seen = []
    weights.ensure(seen.append)
    assert weights.path().read_bytes() == BODY
    assert seen[-1].fraction == 1
    weights.ensure(pytest.fail)


def test_a_cancelled_or_wrong_download_leaves_nothing(hub):
    def cancel(progress):
        if progress.fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        weights.ensure(cancel)
    hub.body = b"<html>Please sign in</html>"
    with pytest.raises(AttrstudioError, match="damaged"):
        weights.ensure()
    assert not list(weights.path().parent.iterdir())


def test_offline_there_is_a_message_and_a_folder_serves(hub, tmp_path):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(AttrstudioError, match="Everything but deep cues works"):
        weights.ensure()
    with pytest.raises(AttrstudioError, match="not been downloaded"):
        learn(pictures("red", True, 3), pictures("red", False, 3), LearnSettings(deep=True))
    with pytest.raises(AttrstudioError, match=weights.FILE):
        weights.use_folder(tmp_path)
    (tmp_path / weights.FILE).write_bytes(BODY)
    weights.use_folder(tmp_path)
    assert weights.ready()


@pytest.mark.deep
def test_features_equal_the_reference_implementation():
    """The expected values are those of the transformers library's Dinov2Model."""
    weights.ensure()
    y, x = np.mgrid[:56, :84]
    features = run_network(np.dstack([x * 3, y * 4, x // 7 % 2 * 255]).astype(np.uint8))
    assert features.middle[1, 2, :5] == pytest.approx([2.9155, 8.0529, -0.1703, -0.9832, 1.4466], abs=0.01)
    assert features.late[1, 2, :5] == pytest.approx([-0.5972, 1.0497, 1.4687, -6.4316, 1.4148], abs=0.01)


@pytest.mark.deep
def test_deep_cues_join_a_pattern_and_show_their_patches(tmp_path):
    weights.ensure()
    save_attribute(learnt("dots", "refined", deep=True), tmp_path / "m.attr")
    attribute = load_attribute(tmp_path / "m.attr")
    assert attribute.needs_network
    assert attribute.model.swatches[0].title.startswith("deep")
    assert accuracy(attribute.model, "dots") >= 0.9
    assert accuracy(learnt("dots", "refined", deep=True, without=FAMILIES).model, "dots") >= 0.9


@pytest.mark.deep
def test_deep_cues_leave_a_colour_alone():
    weights.ensure()
    assert learnt("red", "refined", deep=True).model.title == "colour"
