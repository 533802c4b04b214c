"""The audit's conclusion for each commitment."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ledger import evidence_rules
from ledger.acts import Kind
from ledger.matching import Match, Promised
from ledger.models import Commitment, Event, Evidence, LogEntry, Repair, Turn
from ledger.queries.audit import entries, turns
from ledger.queries.audit.reach import unclosed
from ledger.queries.audit.surroundings import Surroundings
from ledger.queries.repairs import affected_by

Record = Turn | LogEntry

MOST_SUGGESTIONS = 3


@dataclass(frozen=True, slots=True)
class Verdict:
    """`proof` closes the commitment without a person. The suggestions and the claim are new ones."""

    commitment: Commitment
    proof: Record | None = None
    suggestions: tuple[Record, ...] = ()
    claim: Turn | None = None


def verdicts(commitment_ids: Collection[int]) -> Iterator[Verdict]:
    """One for each that is unclosed. Each is reached when asked for, so it sees what the last one closed."""
    rows = unclosed().select_related("turn", "wording", "speaker", "counterparty", "account", "task")
    commitments = list(rows.filter(pk__in=commitment_ids).order_by("pk"))
    if not commitments:
        return
    around = Surroundings(commitments)
    offers = defaultdict(list)
    for offer in Evidence.objects.filter(commitment__in=commitments).select_related("log_entry"):
        offers[offer.commitment_id].append(offer)
    for commitment in commitments:
        yield _verdict(commitment, around, offers[commitment.pk])


def _verdict(commitment: Commitment, around: Surroundings, offers: list[Evidence]) -> Verdict:
    promised, logged = around.promised(commitment), around.entries(commitment)
    pointed = entries.pointed_to(offers, logged)
    found = list(entries.likely_entries(commitment, promised, logged + pointed))
    exact = [entry for match, entry in found if match is Match.EXACT]
    rejected = [offer for offer in offers if offer.rejected]
    for record in _proofs(commitment, promised, around, exact):
        if not _is_among(record, rejected) and not _awaits_a_person(commitment):
            return Verdict(commitment, proof=record)
    candidates: list[tuple[Match, Record]] = [*found, *turns.likely_turns(commitment, promised, around)]
    ranked = sorted(candidates, key=lambda pair: -pair[0])
    room = MOST_SUGGESTIONS - len(offers) + len(rejected)
    suggestions: list[Record] = []
    for match, record in ranked:
        # An exact record is shown even when looser ones came first and took the room.
        has_room = len(suggestions) < room + (match is Match.EXACT)
        if has_room and not _is_among(record, offers) and _is_admissible(commitment, record):
            suggestions.append(record)
    claim = None if commitment.claim_id else turns.first_claim(commitment, promised, around)
    is_delivery = any(claim == record for _, record in candidates)
    return Verdict(commitment, suggestions=tuple(suggestions), claim=None if is_delivery else claim)


def _proofs(
    commitment: Commitment, promised: Promised, around: Surroundings, exact: list[LogEntry]
) -> Iterator[Record]:
    result = turns.tool_proof(commitment, promised, around) if commitment.kind == Kind.INTENT else None
    if result and _may_close(commitment, result):
        yield result
    for entry in exact:
        if _may_close(commitment, entry) and entries.is_beyond_doubt(
            commitment, promised, entry, entries.context_of(entry, around.entries(commitment))
        ):
            yield entry


def _awaits_a_person(commitment: Commitment) -> bool:
    """Its words are in question, or a person has taken back a closing."""
    if commitment.flag:
        return True
    if commitment.version > 1 and commitment.events.filter(kind=Event.Kind.FOLLOWED_THROUGH).exists():
        return True
    proposed = Repair.objects.filter(
        turn__conversation=commitment.turn.conversation_id, state=Repair.State.PROPOSED
    )
    return any(commitment in affected_by(repair) for repair in proposed)


def _may_close(commitment: Commitment, record: Record) -> bool:
    return evidence_rules.closes_by_itself(commitment, _as_evidence(record)) and _is_admissible(
        commitment, record
    )


def _is_admissible(commitment: Commitment, record: Record) -> bool:
    return not evidence_rules.fault(commitment, _as_evidence(record))


def _as_evidence(record: Record) -> Evidence:
    return Evidence(turn=record) if isinstance(record, Turn) else Evidence(log_entry=record)


def _is_among(record: Record, offers: list[Evidence]) -> bool:
    if isinstance(record, Turn):
        return any((offer.turn_id, offer.revision) == (record.pk, record.revision) for offer in offers)
    return any(offer.log_entry_id == record.pk for offer in offers)
