"""Ask one web service politely, and distrust what it sends."""

from asyncio import sleep, timeout
from collections.abc import Collection
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from math import inf
from time import monotonic, time
from typing import Any, TypeVar

import httpx
import msgspec

from attrstudio import __version__
from attrstudio.base.connection import why_no_client, why_no_connection
from attrstudio.base.errors import AttrstudioError

T = TypeVar("T")
MAX_REPLY_BYTES = 8 * 2**20  # both services send thumbnails of well under a megabyte
ATTEMPTS = 5
SHORTEST_WAIT, LONGEST_WAIT = 5, 120  # seconds
_BYTES_PER_SECOND = 25e6 / 8  # Wikimedia's robot policy
_BUSY = (429, 503)


class Unusable(AttrstudioError):
    """One address gave nothing of use. Others still may."""

    most_in_a_row: float = inf  # so many show that the fault lies with the service, not with one address


class Unreachable(Unusable):
    """The connection failed."""

    most_in_a_row = 3


class Busy(Unusable):
    """The service asks for more patience than we have."""

    most_in_a_row = 2


class Forbidden(Unusable):
    """The service will not give us this."""

    most_in_a_row = 10


@dataclass(frozen=True)
class Hit:
    """A search result. Its texts are plain, and empty where the service has none."""

    id: str
    rank: int  # from 1
    title: str
    picture_url: str
    page_url: str
    author: str
    licence: str
    licence_url: str
    problem: str = ""  # a sentence on why its picture must not be asked for


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes


def one_line(text: str | None) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in (text or "")[:500]).split())


def web_link(text: str | None) -> str:
    return text if text and text.startswith(("https://", "http://")) and text.isprintable() else ""


class Web:
    """Requests go one at a time, and only to the service's own address and its picture hosts."""

    def __init__(self, title: str, address: str, picture_hosts: Collection[str], contact: str) -> None:
        self.title, self.address, self.identified = title, address, bool(contact.strip())
        self.received = 0  # bytes
        self.notice = ""  # why nothing seems to happen
        self.last_headers = httpx.Headers()  # of the latest reply, where a service counts down its limits
        self._origins = {_origin(httpx.URL(url)) for url in (address, *picture_hosts)}
        self._due: dict[str, float] = {}
        agent = (
            f"attrstudio/{__version__} ({contact.strip() or 'no contact given'}) httpx/{httpx.__version__}"
        )
        try:
            self.client = httpx.AsyncClient(
                headers={"User-Agent": agent},
                timeout=20,
                follow_redirects=True,
                event_hooks={"request": [self._check_origin]},
            )
        except (OSError, ImportError, ValueError, httpx.InvalidURL) as error:
            raise AttrstudioError(f"Cannot reach {title}. {why_no_client(error)}") from error

    async def pace(self, kind: str, gap: float) -> None:
        """Keep requests of one kind `gap` seconds apart."""
        await sleep(max(0.0, self._due.get(kind, 0.0) - monotonic()))
        self._due[kind] = monotonic() + gap

    async def wait(self, seconds: float) -> None:
        self.notice = f"Waiting {seconds:.0f} s, as {self.title} asks"
        await sleep(seconds)
        self.notice = ""

    async def back_off(self, reply: Reply, attempt: int) -> None:
        """Wait as a busy service asks, or give up if that is too long or too often."""
        seconds = max(SHORTEST_WAIT, _retry_after(reply) or SHORTEST_WAIT * 2**attempt)
        if seconds > LONGEST_WAIT:
            span = f"{seconds / 3600:.0f} hours" if seconds >= 7200 else f"{seconds / 60:.0f} minutes"
            raise Busy(f"{self.title} has set a limit. Try again in {span}.")
        if attempt + 1 >= ATTEMPTS:
            raise Busy(f"{self.title} is too busy. Try again later.")
        await self.wait(seconds)

    async def get(self, url: str, parameters: dict[str, Any] | None = None) -> Reply:
        attempt = 0
        while (reply := await self._request(url, parameters)).status in _BUSY:
            await self.back_off(reply, attempt)
            attempt += 1
        await sleep(len(reply.body) / _BYTES_PER_SECOND)
        self.last_headers = reply.headers
        if reply.status == 403:
            advice = "" if self.identified else " It may want a contact: your e-mail or web address."
            raise Forbidden(f"{self.title} refused the request (HTTP 403).{advice}")
        return reply

    def parse(self, reply: Reply, kind: type[T]) -> T:
        if reply.status != 200:
            raise AttrstudioError(f"{self.title} refused the search (HTTP {reply.status}).")
        try:
            return msgspec.json.decode(reply.body, type=kind)
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise AttrstudioError(
                f"The reply from {self.title} is no search result. Does this network need a login?"
            ) from error

    async def _request(self, url: str, parameters: dict[str, Any] | None) -> Reply:
        body = bytearray()
        try:
            async with timeout(120), self.client.stream("GET", url, params=parameters) as response:
                async for chunk in response.aiter_bytes():
                    body += chunk
                    self.received += len(chunk)
                    if len(body) > MAX_REPLY_BYTES:
                        raise Unusable(f"{self.title} sent over the limit of {MAX_REPLY_BYTES >> 20} MB.")
                return Reply(response.status_code, response.headers, bytes(body))
        except (httpx.InvalidURL, httpx.TooManyRedirects, httpx.DecodingError, UnicodeError) as error:
            raise Unusable(f"{self.title} sent a broken address or reply.") from error
        except (httpx.TransportError, OSError, ExceptionGroup) as error:  # httpx wraps only the usual faults
            raise Unreachable(f"Cannot reach {self.title}. {why_no_connection(error)}") from error

    async def _check_origin(self, request: httpx.Request) -> None:
        """Runs before each request, redirected ones included."""
        if _origin(request.url) not in self._origins:
            raise Unusable(f"{self.title} points to an address that is not its own.")


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _retry_after(reply: Reply) -> float | None:
    """The header holds seconds or a date."""
    value = reply.headers.get("Retry-After", "")
    try:
        return float(value) if value.isdigit() else parsedate_to_datetime(value).timestamp() - time()
    except ValueError:
        return None
