"""A stand-in for the search services, on loopback. The tests never contact the real ones."""

import asyncio
import io
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from PIL import Image

from attrstudio.collect import commons, openverse, web


def jpeg(number):
    file = io.BytesIO()
    Image.new("RGB", (40 + number, 40), (number * 40 % 256, 90, 160)).save(file, "JPEG")
    return file.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.server.requests.append((url.path, dict(parse_qsl(url.query)), self.headers["User-Agent"]))
        script = self.server.scripts.get(url.path)
        answer = (script.pop(0) if len(script) > 1 else script[0]) if script else jpeg(int(url.path[7:]))
        answer = answer() if callable(answer) else answer
        status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


class Service(ThreadingHTTPServer):
    """Answers /thumb/N with a picture, and a scripted path with its answers in turn, the last for ever."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts, self.requests, self.waits = {}, [], []

    def answer(self, *answers, path="/search"):
        self.scripts[path] = list(answers)

    def searches(self):
        return [parameters for path, parameters, _ in self.requests if path == "/search"]

    def downloads(self):
        return [int(path[7:]) for path, _, _ in self.requests if path.startswith("/thumb/")]

    def page(self, number, **info):
        metadata = {"Artist": {"value": f"author {number}"}, "LicenseShortName": {"value": "CC BY 4.0"}}
        usual = {"thumburl": f"{self.url}/thumb/{number}", "descriptionurl": f"{self.url}/page/{number}"}
        details = usual | {"extmetadata": metadata} | info
        return {
            "pageid": 100 + number,
            "index": number,
            "title": f"File:{number}.jpg",
            "imageinfo": [details],
        }

    def commons(self, *pages, **more):
        pages = [self.page(page) if isinstance(page, int) else page for page in pages]
        return {"query": {"pages": pages}} | ({"continue": more} if more else {})

    def item(self, number, **details):
        usual = {"id": f"id{number}", "title": str(number), "thumbnail": f"{self.url}/thumb/{number}"}
        return usual | {"creator": f"author {number}", "license": "by-sa", "license_version": "2.0"} | details

    def openverse(self, *items, pages=1):
        return {"page_count": pages, "results": [self.item(i) if isinstance(i, int) else i for i in items]}


@contextmanager
def running_service():
    with Service() as service:
        thread = threading.Thread(target=service.serve_forever, args=(0.01,))
        thread.start()
        yield service
        service.shutdown()
        thread.join()


@contextmanager
def standing_in(monkeypatch):
    """Point both services at a stand-in, and record the waits instead of sitting through them."""
    with running_service() as service:

        async def sleep(seconds):
            service.waits.append(seconds)
            await asyncio.sleep(0)

        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(web, "sleep", sleep)
        for module in (commons, openverse):
            monkeypatch.setattr(module, "ADDRESS", f"{service.url}/search")
            monkeypatch.setattr(module, "PICTURE_HOSTS", ())
        yield service
