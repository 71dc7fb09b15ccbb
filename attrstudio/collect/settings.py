"""What a user can choose about collecting."""

from dataclasses import dataclass

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.settings import check, setting

SERVICE_TITLES = {"commons": "Wikimedia Commons", "openverse": "Openverse"}
# Openverse's terms ask for this to be said prominently.
OPENVERSE_NOTICE = (
    "attrstudio uses the Openverse API, and is neither endorsed nor certified by Openverse. "
    "Openverse does not verify licences, and its terms forbid scraping its catalogue."
)
CONTACT_REQUEST = "Wikimedia requires a contact from everyone who uses it: your e-mail or web address."


@dataclass(frozen=True)
class CollectSettings:
    service: str = setting(
        "commons",
        "Service",
        "Where to search: Wikimedia Commons, or Openverse, which gives at most 240 pictures for a query.",
        choices=tuple(SERVICE_TITLES),
    )
    count: int = setting(
        100, "Pictures", "Stop when the folder holds this many for the query.", limits=(1, 10_000)
    )
    megabytes: int = setting(200, "Download limit", "Stop after this many megabytes.", limits=(1, 10_000))
    contact: str = setting(
        "",
        "Contact",
        "Your e-mail or web address, sent with each request. Wikimedia requires it.",
    )

    @property
    def lacks_contact(self) -> bool:
        return self.service == "commons" and not self.contact.strip()

    def __post_init__(self) -> None:
        check(self)
        if not (self.contact.isascii() and self.contact.isprintable()):
            raise AttrstudioError("The contact must be an e-mail or web address in plain ASCII letters.")
