"""Closings that rest on a short acknowledgement alone."""

from django.db.models import F, Q, QuerySet

from ledger.acts import Act
from ledger.matching.proof import WORD, could_show, says_nothing
from ledger.models import ClosingCheck, Commitment, Event, Evidence, Release, Turn
from ledger.policy import Status
from ledger.transcript import Form

SHORT = 5
"""Words."""


def standing_alarms() -> QuerySet[ClosingCheck]:
    """One stands until its commitment is reopened or a lead clears it."""
    standing = ClosingCheck.objects.filter(
        alarming=True, cleared_by=None, evidence__commitment__evidence=F("evidence")
    )
    return standing.select_related(
        "release", "evidence__commitment__wording", "evidence__turn", "evidence__log_entry"
    ).order_by("at", "pk")


def unchecked_closings() -> QuerySet[Evidence]:
    closings = Evidence.objects.filter(
        commitment__status=Status.FOLLOWED_THROUGH, commitment__evidence=F("pk"), closing_check=None
    )
    return closings.select_related(
        "commitment__speaker", "commitment__counterparty", "turn", "log_entry"
    ).order_by("pk")


def words_of(evidence: Evidence) -> str:
    if evidence.turn:
        return evidence.turn.text_at(evidence.revision or evidence.turn.revision)
    return evidence.log_entry.text if evidence.log_entry else evidence.text


def is_bare_acknowledgement(evidence: Evidence) -> bool:
    """A tool's or a service's "ok" is its record of the action, and erased words are not judged."""
    commitment, turn, words = evidence.commitment, evidence.turn, words_of(evidence)
    is_record = evidence.kind == Evidence.Kind.COMPLETION or (turn and turn.form == Form.TOOL_RESULT)
    if is_record or not words.strip():
        return False
    if says_nothing(words, names=f"{commitment.speaker.name} {commitment.counterparty or ''}"):
        return True
    is_short = len(WORD.findall(words)) <= SHORT and not could_show(words)
    return bool(turn and is_short and _only_acknowledges(turn))


def release_at_closing(commitment: Commitment) -> Release | None:
    closing = commitment.events.filter(kind=Event.Kind.FOLLOWED_THROUGH).order_by("version").last()
    if closing is None:
        return Release.in_force()
    standing = Q(rolled_back_at=None) | Q(rolled_back_at__gt=closing.at)
    return Release.objects.filter(standing, promoted_at__lte=closing.at).order_by("pk").last()


def _only_acknowledges(turn: Turn) -> bool:
    acts = {move["act"] for finding in turn.findings.all() for move in finding.moves}
    return bool(acts) and acts <= {Act.ACKNOWLEDGEMENT, Act.APPROVAL}
