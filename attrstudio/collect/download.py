"""Fill a folder from a search. Requests run in asyncio, so that a cancel never waits for the network."""

import asyncio
import hashlib
import io
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from filelock import FileLock, Timeout

from attrstudio.base.atomic import atomic_file
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.base.jobs import Observer, Progress, ignore
from attrstudio.collect import commons, openverse
from attrstudio.collect.credits import CREDITS_NAME, RECORD_NAME, Credit, read_record, save_record
from attrstudio.collect.settings import SERVICE_TITLES, CollectSettings
from attrstudio.collect.web import Hit, Unusable, Web
from attrstudio.images.decode import decode, opened
from attrstudio.images.find import Skipped
from attrstudio.images.picture import Picture

MAX_QUERY_LENGTH = 200  # Openverse silently cuts the rest off
_SERVICES = {"commons": commons, "openverse": openverse}


@dataclass(frozen=True)
class Collected:
    """The result, and each `Progress.snapshot` on the way to it."""

    pictures: tuple[Picture, ...]  # all that the folder holds for this query and service
    new: int
    skipped: tuple[Skipped, ...]  # by title
    shortfall: str  # a sentence on why there are fewer than were asked for, or ""
    table: Path  # of authors and licences


def collect(query: str, folder: Path, settings: CollectSettings, observer: Observer = ignore) -> Collected:
    """Download what `folder` still lacks. However it ends, what has arrived is kept and credited."""
    query = " ".join(query.split())
    if not 0 < len(query) <= MAX_QUERY_LENGTH:
        raise AttrstudioError(f"The query needs between 1 and {MAX_QUERY_LENGTH} characters.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f"{RECORD_NAME}.lock", blocking=False):
            downloader = _Downloader(query, folder, settings)
            try:
                shortfall = asyncio.run(downloader.run(observer))
            finally:
                downloader.save()
            return downloader.state(shortfall)
    except Timeout as error:
        raise AttrstudioError(f"Another attrstudio is collecting into {folder}.") from error
    except OSError as error:
        raise AttrstudioError(f"Cannot write {folder}: {error.strerror}.") from error


def collected_so_far(query: str, folder: Path, settings: CollectSettings) -> list[Picture]:
    wanted = SERVICE_TITLES[settings.service], " ".join(query.split())
    credits = (credit for credit in read_record(folder) if (credit.source, credit.query) == wanted)
    pictures = (Picture(credit.digest, folder / credit.file) for credit in credits)
    return list(dict.fromkeys(picture for picture in pictures if picture.path.exists()))


class _Downloader:
    def __init__(self, query: str, folder: Path, settings: CollectSettings) -> None:
        self.query, self.folder, self.settings = query, folder, settings
        self.service, title = _SERVICES[settings.service], SERVICE_TITLES[settings.service]
        self.web = Web(title, self.service.ADDRESS, self.service.PICTURE_HOSTS, settings.contact)
        self.credits = read_record(folder)
        # A picture that the user has deleted stays known, so that it does not come back.
        self.known = {credit.id for credit in self.credits if credit.source == title}
        self.pictures = collected_so_far(query, folder, settings)
        self.new = 0
        self.skipped: list[Skipped] = []
        self.table, self.saved_at = folder / CREDITS_NAME, monotonic()

    def state(self, shortfall: str = "") -> Collected:
        return Collected(tuple(self.pictures), self.new, tuple(self.skipped), shortfall, self.table)

    def save(self) -> None:
        if self.credits:
            self.table = save_record(self.credits, self.folder)
        self.saved_at = monotonic()

    async def run(self, observer: Observer) -> str:
        """Returns the shortfall."""
        task = asyncio.create_task(self._fill())
        try:
            while not task.done():
                await asyncio.wait([task], timeout=0.1)
                done, total = min(len(self.pictures), self.settings.count), self.settings.count
                stage = self.web.notice or ("Downloading" if self.new else f"Searching {self.web.title}")
                observer(Progress(stage, done / total, done, total, self.state()))
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            await self.web.client.aclose()
        return task.result()

    async def _fill(self) -> str:
        if len(self.pictures) >= self.settings.count:
            return ""
        failures: Counter[type] = Counter()  # since the last picture that arrived
        async for hit in self.service.search(self.web, self.query):
            if hit.id in self.known:
                continue
            self.known.add(hit.id)
            try:
                self._keep(hit, await self._download(hit))
                failures.clear()
            except Unusable as error:
                failures[type(error)] += 1
                if failures[type(error)] >= error.most_in_a_row:
                    raise
                self.skipped.append(Skipped(hit.title or f"result {hit.rank}", str(error)))
            except UnreadableImage as error:
                self.skipped.append(Skipped(hit.title or f"result {hit.rank}", error.reason))
            if len(self.pictures) >= self.settings.count:
                return ""
            if self.web.received >= self.settings.megabytes * 2**20:
                return f"The download limit of {self.settings.megabytes} MB is reached."
        return self._why_no_more()

    def _why_no_more(self) -> str:
        more = "more " * bool(self.pictures)
        if self.new or not self.skipped:
            return f"{self.web.title} has no {more}pictures for “{self.query}”."
        [(reason, _)] = Counter(each.reason for each in self.skipped).most_common(1)
        return f"No {more}results for “{self.query}” could be used. The usual reason: {reason.rstrip('.')}."

    async def _download(self, hit: Hit) -> bytes:
        if hit.problem or not hit.picture_url:
            raise Unusable(hit.problem or f"{self.web.title} has no picture for it.")
        await self.web.pace("picture", self.service.PICTURE_GAP)
        reply = await self.web.get(hit.picture_url)
        if reply.status != 200:
            raise Unusable(f"{self.web.title} could not send it (HTTP {reply.status}).")
        return reply.body

    def _keep(self, hit: Hit, content: bytes) -> None:
        decode(io.BytesIO(content), 64)
        with opened(io.BytesIO(content)) as image:
            suffix = str(image.format).lower().replace("jpeg", "jpg").replace("mpo", "jpg")
        digest = hashlib.sha256(content).hexdigest()
        words = re.sub(r"\W+", "_", re.sub(r"\.\w{3,4}$", "", hit.title))[:40].strip("_") or "picture"
        path = self.folder / f"{words}-{digest[:10]}.{suffix}"
        with atomic_file(path, durable=False) as file:
            file.write(content)
        origin = hit.id, hit.title, hit.author, hit.licence, hit.licence_url, hit.page_url
        self.credits.append(Credit(path.name, digest, self.query, hit.rank, self.web.title, *origin))
        if (picture := Picture(digest, path)) not in self.pictures:
            self.pictures.append(picture)
            self.new += 1
        if monotonic() > self.saved_at + 5:
            self.save()
