"""Search Openverse, within what it allows without an account."""

from collections.abc import AsyncIterator

from msgspec import Struct

from attrstudio.base.errors import AttrstudioError
from attrstudio.collect.web import Hit, Web, one_line, web_link

ADDRESS = "https://api.openverse.org/v1/images/"
PICTURE_HOSTS = ()  # its own thumbnails, since originals lie with third parties and may be huge or gone
PICTURE_GAP = 60 / 150
_PAGE_SIZE, _LAST_PAGE = 20, 12


class _Item(Struct):
    id: str
    title: str | None = None
    thumbnail: str | None = None
    foreign_landing_url: str | None = None
    creator: str | None = None
    license: str | None = None
    license_version: str | None = None
    license_url: str | None = None


class _SearchResults(Struct):
    page_count: int
    results: list[_Item]


async def search(web: Web, query: str) -> AsyncIterator[Hit]:
    rank = 0
    for page in range(1, _LAST_PAGE + 1):
        await web.pace("search", 60 / 20)
        reply = await web.get(web.address, {"q": query, "page": page, "page_size": _PAGE_SIZE})
        if reply.status == 401:  # its answer to going too deep; no login would help
            raise AttrstudioError(f"{web.title} has reached its limit of results for one query.")
        parsed = web.parse(reply, _SearchResults)
        for item in parsed.results:
            rank += 1
            yield _hit(item, rank)
            if web.last_headers.get("X-RateLimit-Available-anon_thumbnail") == "0":
                raise _used_up(web, "pictures")
        if page >= min(parsed.page_count, _LAST_PAGE):
            return
        if reply.headers.get("X-RateLimit-Available-anon_sustained") == "0":
            raise _used_up(web, "searches")
        if reply.headers.get("X-RateLimit-Available-anon_burst") == "0":
            await web.wait(60)


def _used_up(web: Web, what: str) -> AttrstudioError:
    return AttrstudioError(f"{web.title}'s daily limit of {what} is used up. Try again tomorrow.")


def _hit(item: _Item, rank: int) -> Hit:
    code = one_line(item.license).upper()
    return Hit(
        id=item.id,
        rank=rank,
        title=one_line(item.title),
        picture_url=item.thumbnail or "",
        page_url=web_link(item.foreign_landing_url),
        author=one_line(item.creator),
        licence=one_line(f"{'CC ' * code.startswith('BY')}{code} {item.license_version or ''}"),
        licence_url=web_link(item.license_url),
    )
