"""Which commitments each view of the queue holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet, TextChoices

from ledger.acts import ActionKind, Kind
from ledger.models import Actor, Commitment, Counterparty, Evidence
from ledger.policy import DUE_SOON, FOLD_AFTER, UNCLOSED, Authority, Stage, Status, TaskStatus

LOW_RISK = Q(action__in=[kind for kind in ActionKind if kind.is_low_risk])
CURRENT = Q(history=False, kind=Kind.PROMISE, status__in=UNCLOSED)
DAILY = CURRENT & Q(ours=True)
BY_DEADLINE = (F("due_at").asc(nulls_last=True), "pk")


class View(TextChoices):
    UNCLOSED = "unclosed", "All unclosed"
    OVERDUE = "overdue"
    DUE_SOON = "due-soon", "Due soon"
    UNDATED = "undated"
    REVIEW = "review", "Needs review"
    PERMISSION = "permission", "Needs permission"
    TO_APPROVE = "to-approve", "Risky tasks to approve"
    EVIDENCE = "evidence", "Evidence to confirm"
    CLAIMED = "claimed", "Said to be done, without evidence"
    UNOWNED = "unowned"
    EXPIRED = "expired", "Expired and unclosed"
    UNVERIFIED = "unverified", "Unverified for over a week"
    SNOOZED = "snoozed"
    OWED = "owed", "Owed to us"
    INTENTS = "intents"
    CLOSED = "closed"
    HISTORY = "history"
    ALL = "all", "Everything"


@dataclass(frozen=True, slots=True)
class Filter:
    """`owner` is an actor's id, or 0 for nobody."""

    view: View = View.UNCLOSED
    owner: int | None = None
    action: str = ""
    counterparty: str = ""
    text: str = ""


def awake(now: datetime) -> Q:
    return Q(snoozed_until=None) | Q(snoozed_until__lte=now)


def folded(now: datetime) -> Q:
    return LOW_RISK & Q(status=Status.EXPIRED, expires_at__lte=now - FOLD_AFTER)


def lacks_a_grant() -> Q:
    """With an authority service, no grant would help: its silence is an outage."""
    return Q(pk__in=()) if settings.AUTHORITY_URL else Q(stage=Stage.REVIEW, authority=Authority.UNVERIFIED)


def in_view(view: View, now: datetime) -> Q:
    apart = {
        View.UNVERIFIED: DAILY & awake(now) & folded(now),
        View.SNOOZED: DAILY & Q(snoozed_until__gt=now),
        View.OWED: CURRENT & Q(ours=False),
        View.INTENTS: Q(history=False, kind=Kind.INTENT, status=Status.OPEN),
        View.CLOSED: ~Q(status__in=UNCLOSED),
        View.HISTORY: Q(history=True, kind=Kind.PROMISE),
        View.ALL: Q(),
    }
    return apart[view] if view in apart else DAILY & awake(now) & ~folded(now) & within_daily(view, now)


def within_daily(view: View, now: datetime) -> Q:
    suggested = Q(Exists(Evidence.objects.filter(commitment=OuterRef("pk"), rejected=False)))
    in_doubt = Q(doubtful=True) | (Q(stage=Stage.REVIEW) & ~lacks_a_grant())
    return {
        View.UNCLOSED: Q(),
        View.OVERDUE: Q(status=Status.OPEN, due_at__lt=now),
        View.DUE_SOON: Q(due_at__gte=now, due_at__lte=now + DUE_SOON),
        View.UNDATED: Q(due_at=None),
        View.REVIEW: ~Q(flag="") | (Q(accepted=False) & in_doubt),
        View.PERMISSION: lacks_a_grant(),
        View.TO_APPROVE: ~LOW_RISK & Q(task__status=TaskStatus.PROPOSED),
        View.EVIDENCE: suggested,
        View.CLAIMED: Q(claim__isnull=False) & ~suggested,
        View.UNOWNED: Q(owner=None),
        View.EXPIRED: Q(status=Status.EXPIRED),
    }[view]


def visible_to(actor: Actor) -> QuerySet[Commitment]:
    """An agent sees only what they promised or were given."""
    if actor.role == Actor.Role.AGENT:
        return Commitment.objects.filter(Q(owner=actor) | Q(speaker__in=actor.speakers.all()))
    return Commitment.objects.none() if actor.role == Actor.Role.LABELER else Commitment.objects.all()


def queue(commitments: QuerySet[Commitment], wanted: Filter, now: datetime) -> QuerySet[Commitment]:
    rows = commitments.filter(in_view(wanted.view, now), to_counterparty(wanted.counterparty))
    if wanted.owner is not None:
        rows = rows.filter(Q(owner=wanted.owner) if wanted.owner else Q(owner=None))
    if wanted.action:
        rows = rows.filter(action=wanted.action)
    for word in wanted.text.split():
        rows = rows.filter(Q(wording__statement__icontains=word) | Q(wording__quote__icontains=word))
    newest_first = wanted.view in (View.CLOSED, View.HISTORY, View.ALL)
    return rows.order_by("-pk") if newest_first else rows.order_by(*BY_DEADLINE)


def as_rows(commitments: QuerySet[Commitment]) -> QuerySet[Commitment]:
    """With what a row of a list shows."""
    return commitments.select_related("wording", "speaker", "counterparty", "owner")


def rows_with(ids: Sequence[int]) -> list[Commitment]:
    """In that order. Choosing ids first lets the index do the sorting, with no join."""
    rows = Commitment.objects.select_related("wording", "speaker", "counterparty").in_bulk(ids)
    return [rows[pk] for pk in ids]


def listed(status: str | None, counterparty: str, now: datetime) -> QuerySet[Commitment]:
    which = DAILY & awake(now) if status is None else Q() if status == "all" else Q(status=status)
    return Commitment.objects.filter(which, to_counterparty(counterparty)).order_by(*BY_DEADLINE)


def to_counterparty(name: str) -> Q:
    """By its own name, or by that of the counterparty it was merged into."""
    if not (name := name.strip()):
        return Q()
    named = Counterparty.objects.filter(Q(name__icontains=name) | Q(merged_into__name__icontains=name))
    return Q(counterparty__in=named)


def possible_owners() -> QuerySet[Actor]:
    return Actor.objects.filter(kind=Actor.Kind.PERSON, is_active=True)
