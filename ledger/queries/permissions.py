"""A missing grant is one question for a speaker and a kind of action, however many promises wait on it."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Case, Count, Min, Q, QuerySet, When
from django.db.models.functions import Coalesce

from ledger.models import Commitment, Grant, Speaker
from ledger.models.authority import DOING
from ledger.queries.authority import grants_in_force
from ledger.queries.queue import DAILY, awake, folded, lacks_a_grant


@dataclass(frozen=True, slots=True)
class Permission:
    """The question. `first_id` is the earliest of the `count` promises that wait, and names it in a URL."""

    name: str
    action: str
    count: int
    first_id: int

    def __str__(self) -> str:
        return f"May {self.name or 'this speaker'} {DOING[self.action]}?"


def waiting_on(speaker: Speaker, action: str) -> QuerySet[Commitment]:
    """A person who speaks in several sources is one holder."""
    same_holder = Q(speaker__actor=speaker.actor_id) if speaker.actor_id else Q(speaker=speaker)
    return Commitment.objects.filter(DAILY, lacks_a_grant(), same_holder, action=action)


def permission_for(commitment: Commitment) -> Permission:
    speaker = commitment.speaker
    waiting = waiting_on(speaker, commitment.action).aggregate(count=Count("pk"), first=Min("pk"))
    name = (speaker.actor or speaker).name
    return Permission(name, commitment.action, waiting["count"], waiting["first"] or commitment.pk)


def permissions(now: datetime) -> list[Permission]:
    """The largest first. One is not asked while all its promises are accepted, snoozed or folded away."""
    groups = (
        Commitment.objects.filter(DAILY, lacks_a_grant())
        .values(
            "action",
            "speaker__actor",
            unlinked=Case(When(speaker__actor=None, then="speaker")),
            name=Coalesce("speaker__actor__name", "speaker__name"),
        )
        .annotate(
            count=Count("pk"),
            first=Min("pk"),
            unseen=Count("pk", filter=Q(accepted=False) & awake(now) & ~folded(now)),
        )
        .filter(unseen__gt=0)
        .order_by("-count", "first")
    )
    return [Permission(each["name"], each["action"], each["count"], each["first"]) for each in groups]


def outweighed_by_a_ban(speaker: Speaker, action: str, now: datetime) -> list[Grant]:
    """What the speaker may do on single accounts, and would lose by a no."""
    narrower = grants_in_force(now).filter(action=action, allowed=True).exclude(account=None)
    return [each for each in narrower if each.is_held_by(speaker)]
