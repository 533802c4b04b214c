"""The links at the top of every page. A role is shown the pages that it may open."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from django.http import HttpRequest
from django.urls import resolve, reverse
from django.utils.functional import SimpleLazyObject

from ledger.queries import questions
from review.access import roles_of


class Group(StrEnum):
    """The headings of the More menu, in order."""

    REVIEW = "Review"
    DATA = "Data"
    SETTINGS = "Settings"


@dataclass(frozen=True, slots=True)
class Page:
    label: str
    url_name: str
    folded: bool = False
    count: Callable[[], int] | None = None
    group: Group = Group.REVIEW


PAGES = (
    Page("Today", "today"),
    Page("Queue", "queue"),
    Page("Clarifications", "clarifications", count=lambda: questions.clarifications().count()),
    Page("Repairs", "repairs", count=lambda: questions.repairs().count()),
    Page("Tasks", "tasks"),
    Page("Counterparties", "counterparties"),
    Page("Overview", "overview"),
    Page("Labelling", "labelling"),
    Page("Search", "search"),
    Page("Open loops", "open-loops", folded=True),
    Page("Releases", "releases", folded=True, group=Group.DATA),
    Page("Goals", "goals", folded=True),
    Page("Refusals", "refusals", folded=True),
    Page("Grants", "grants", folded=True),
    Page("Muted texts", "muted-texts", folded=True),
    Page("Sources", "sources", folded=True, group=Group.DATA),
    Page("Imports", "imports", folded=True, group=Group.DATA),
    Page("Records", "records", folded=True, group=Group.DATA),
    Page("Contacts", "contacts", folded=True, group=Group.DATA),
    Page("Erasure", "erasure", folded=True, group=Group.DATA),
    Page("Calendar", "calendar", folded=True, group=Group.SETTINGS),
    Page("Notifications", "notifications", folded=True, group=Group.SETTINGS),
    Page("People", "people", folded=True, group=Group.SETTINGS),
    Page("Tokens", "tokens", folded=True, group=Group.SETTINGS),
    Page("Team settings", "team", folded=True, group=Group.SETTINGS),
)


@dataclass(frozen=True, slots=True)
class Link:
    label: str
    url: str
    is_current: bool
    count: int


@cache
def pages_for(role: str) -> tuple[tuple[Page, str], ...]:
    urls = ((page, reverse(page.url_name)) for page in PAGES)
    return tuple((page, url) for page, url in urls if role in (roles_of(resolve(url).func) or ()))


def navigation(request: HttpRequest) -> dict[str, object]:
    """A context processor. It is lazy, so that a fragment costs no counting."""
    return {"navigation": SimpleLazyObject(lambda: _links(request))}


def _links(request: HttpRequest) -> dict[str, object]:
    user = getattr(request, "user", None)
    if user is None or not user.is_authenticated:
        return {}
    pages = pages_for(user.role)
    current = max((url for _, url in pages if request.path.startswith(url)), key=len, default=None)
    shown: list[Link] = []
    folded: dict[Group, list[Link]] = {group: [] for group in Group}
    for page, url in pages:
        link = Link(page.label, url, url == current, page.count() if page.count else 0)
        (folded[page.group] if page.folded else shown).append(link)
    return {
        "shown": shown,
        "folded": [(group, links) for group, links in folded.items() if links],
        "is_folded_away": current is not None and not any(link.is_current for link in shown),
    }
