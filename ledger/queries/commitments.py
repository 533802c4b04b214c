"""One commitment, with what surrounds it."""

from django.db.models import Q, QuerySet

from ledger.models import Approval, Commitment, Evidence, Quoting
from ledger.policy import Status

MOST_SIBLINGS = 50


def in_full(commitments: QuerySet[Commitment]) -> QuerySet[Commitment]:
    return commitments.select_related(
        "wording", "speaker", "counterparty", "owner", "account", "task", "turn__conversation"
    )


def other_mentions(commitment: Commitment) -> list[Quoting]:
    """The rest of a debt in its conversation: each turn that says it again, and the yes to its offer."""
    again = commitment.duplicates.filter(turn__conversation=commitment.turn.conversation_id)
    offers = filter(None, (commitment.turn_id, commitment.drawn_from_id))
    yeses = Approval.objects.filter(answers__in=list(offers), withdrawn=False)
    return [*again.select_related("turn"), *yeses.select_related("turn")]


def standing_evidence(commitment: Commitment) -> list[Evidence]:
    """What it was closed on, or else what waits to be judged."""
    offers = commitment.offers.select_related("turn__speaker", "log_entry__system", "offered_by")
    standing = Q(rejected=False) if commitment.is_unclosed else Q(pk=commitment.evidence_id or 0)
    return list(offers.filter(standing).order_by("pk"))


def possible_originals(commitment: Commitment) -> QuerySet[Commitment]:
    """What it might be a duplicate of: others to the same counterparty, or else in the same conversation."""
    near = Q(turn__conversation=commitment.turn.conversation_id)
    if commitment.counterparty_id:
        near = Q(counterparty=commitment.counterparty_id)
    others = Commitment.objects.filter(near, ours=commitment.ours).exclude(pk=commitment.pk)
    return others.exclude(status=Status.DISMISSED).select_related("wording").order_by("-pk")[:MOST_SIBLINGS]
