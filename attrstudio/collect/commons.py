"""Search Wikimedia Commons, through the MediaWiki action API."""

from collections.abc import AsyncIterator
from typing import Any

from markupsafe import Markup
from msgspec import Struct, field

from attrstudio.base.errors import AttrstudioError
from attrstudio.collect.web import Hit, Web, one_line, web_link

ADDRESS = "https://commons.wikimedia.org/w/api.php"
PICTURE_HOSTS = ("https://thumb.wikimedia.org", "https://upload.wikimedia.org")
PICTURE_GAP = 0.0
_MAX_IDLE_REPLIES = 5
_WIDTH = 500  # pixels; one of the few widths on offer
_PASSING_ERRORS = ("maxlag", "ratelimited", "cirrussearch-too-busy-error")
_PARAMETERS = {
    "action": "query",
    "format": "json",
    "formatversion": 2,
    "generator": "search",
    "gsrnamespace": 6,  # files
    "gsrlimit": 50,  # no more thumbnails are made for one reply
    "prop": "imageinfo",
    "iiprop": "url|size|extmetadata",
    "iiurlwidth": _WIDTH,
    "iiextmetadatafilter": "Artist|Attribution|Credit|LicenseShortName|LicenseUrl|UsageTerms",
    "maxlag": 5,
}


class _Value(Struct):
    value: Any = ""


class _Info(Struct):
    thumburl: str = ""
    url: str = ""  # of the original
    width: int | None = None  # of the original
    descriptionurl: str = ""
    extmetadata: dict[str, _Value] | list[Any] = []  # PHP writes an empty mapping as a list


class _Page(Struct):
    pageid: int = 0
    index: int = 0
    title: str = ""
    imageinfo: list[_Info] = []


class _Query(Struct):
    pages: list[_Page] | dict[str, _Page] = []


class _Error(Struct):
    code: str = ""
    info: str = ""


class _SearchResults(Struct):
    query: _Query = field(default_factory=_Query)
    error: _Error | None = None
    more: dict[str, str | int] = field(default_factory=dict, name="continue")


async def search(web: Web, query: str) -> AsyncIterator[Hit]:
    """Each file once, best first. One without a thumbnail has no `picture_url`."""
    parameters = _PARAMETERS | {"gsrsearch": f"{query} filetype:bitmap"}
    more: dict[str, str | int] = {}
    batch: dict[int, _Page] = {}
    seen: set[int] = set()
    idle = 0
    while True:
        results = await _request_results(web, parameters | more)
        pages = results.query.pages
        idle += 1
        for page in pages.values() if isinstance(pages, dict) else pages:
            # The first details are those of a file's newest version.
            if page.pageid not in seen and not (page.pageid in batch and batch[page.pageid].imageinfo):
                idle = 0 if page.imageinfo else idle
                batch[page.pageid] = page
        more = results.more if idle < _MAX_IDLE_REPLIES else {}
        if "iicontinue" not in more:  # which would announce another part of this batch
            for page in sorted(batch.values(), key=lambda page: page.index):
                yield _hit(page)
            seen.update(batch)
            batch.clear()
        if not more:
            return


async def _request_results(web: Web, parameters: dict[str, Any]) -> _SearchResults:
    attempt = 0
    while True:
        await web.pace("search", 60 / (200 if web.identified else 10))
        reply = await web.get(web.address, parameters)
        results = web.parse(reply, _SearchResults)
        if results.error is None or results.error.code == "cirrussearch-offset-too-large":
            return results
        if results.error.code not in _PASSING_ERRORS:
            reason = one_line(results.error.info or results.error.code)
            raise AttrstudioError(f"{web.title} refused the search: {reason}")
        await web.back_off(reply, attempt)
        attempt += 1


def _hit(page: _Page) -> Hit:
    info = page.imageinfo[0] if page.imageinfo else _Info()
    metadata = info.extmetadata if isinstance(info.extmetadata, dict) else {}

    def first(*keys: str) -> str:
        texts = (
            Markup(str(metadata[key].value or "")[:20_000]).striptags() for key in keys if key in metadata
        )
        return one_line(next(filter(None, texts), ""))

    # A file that needs no shrinking has its original for a thumbnail, and Commons rations originals.
    is_original = 0 < (info.width or 0) <= _WIDTH or (
        info.url and info.url.partition("?")[0] == info.thumburl.partition("?")[0]
    )
    return Hit(
        id=str(page.pageid),
        rank=page.index,
        title=one_line(page.title.removeprefix("File:")),
        picture_url=info.thumburl,
        page_url=web_link(info.descriptionurl),
        author=first("Attribution", "Artist", "Credit"),
        licence=first("LicenseShortName", "UsageTerms"),
        licence_url=web_link(first("LicenseUrl")),
        problem=f"It is too small for Commons to make a thumbnail {_WIDTH} px wide." if is_original else "",
    )
