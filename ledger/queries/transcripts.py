"""Reading a conversation a stretch at a time, with what was found in it."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from ledger.acts import Reason
from ledger.models import Actor, Approval, Clarification, Commitment, Conversation, Repair, Turn
from ledger.policy import Status
from ledger.queries.queue import visible_to
from ledger.queries.repairs import LIVE
from ledger.transcript import Form

REACH = 30
MOST_LATER_TURNS = 60


@dataclass(frozen=True, slots=True)
class Annotations:
    commitments: Sequence[Commitment] = ()
    repairs: Sequence[Repair] = ()
    approvals: Sequence[Approval] = ()
    unplaced_repairs: Sequence[Clarification] = ()


def readable_turns(actor: Actor) -> QuerySet[Turn]:
    """An agent reads only the conversations of their own promises."""
    if actor.role == Actor.Role.AGENT:
        return Turn.objects.filter(conversation__in=visible_to(actor).values("turn__conversation"))
    return Turn.objects.all()


def stretch(conversation: Conversation, first: int, last: int) -> list[Turn]:
    turns = conversation.turns.filter(position__range=(first, last))
    return list(turns.select_related("speaker").order_by("position"))


def annotations(turns: Sequence[Turn], actor: Actor) -> Annotations:
    """A labeler is shown none, so that their labels are their own."""
    if actor.role == Actor.Role.LABELER:
        return Annotations()
    counted = ~Q(status=Status.DISMISSED) | Q(duplicate_of__isnull=False)
    waiting = (Clarification.State.OPEN, Clarification.State.PARKED)
    unplaced = Clarification.objects.filter(reason=Reason.REPAIR_TARGET_AMBIGUOUS, state__in=waiting)
    return Annotations(
        list(visible_to(actor).filter(counted, turn__in=turns).select_related("wording").order_by("start")),
        list(Repair.objects.filter(target__in=turns, state__in=LIVE).order_by("turn__position")),
        list(Approval.objects.filter(turn__in=turns, withdrawn=False)),
        list(unplaced.filter(turn__in=turns)),
    )


def later_turns(commitment: Commitment) -> QuerySet[Turn]:
    """The turns of its own conversation that a person might point to as evidence."""
    turn = commitment.turn
    later = Turn.objects.filter(conversation=turn.conversation_id, position__gt=turn.position, failed=False)
    return (
        later.exclude(form=Form.TOOL_CALL).select_related("speaker").order_by("position")[:MOST_LATER_TURNS]
    )
