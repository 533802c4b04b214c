"""A promiser pointing to evidence for its own commitment. It closes nothing: the audit or a person does."""

from datetime import datetime

from django.db import transaction

from ledger import evidence_rules
from ledger.actions import journal
from ledger.actions.auditing import audit_again
from ledger.actions.evidence import Reference, offer_evidence
from ledger.errors import LedgerError
from ledger.matching.proof import delivers
from ledger.models import Actor, Commitment, Evidence, LogEntry, Turn
from ledger.policy import Status

MOST_OFFERS = 10


@transaction.atomic
def point_to_evidence(
    commitment_id: int, record: Turn | LogEntry | Reference, *, actor: Actor, now: datetime
) -> None:
    """The audit may have found the record first, so a sound pointer for a kept commitment is no error."""
    commitment = journal.lock(commitment_id)
    if fault := _fault(commitment, record):
        raise LedgerError(fault)
    if commitment.status == Status.FOLLOWED_THROUGH:
        return
    if offer_evidence(commitment.pk, record, actor=actor, now=now).rejected:
        raise LedgerError("A person has already rejected this evidence. Point to another record.")
    if commitment.offers.filter(offered_by=actor, rejected=False).count() > MOST_OFFERS:
        raise LedgerError(f"{MOST_OFFERS} of your offers already wait for a person to judge them.")
    audit_again([commitment.pk])


def _fault(commitment: Commitment, record: Turn | LogEntry | Reference) -> str:
    """Our side's words must plainly deliver. Whether they claim anything may not have been read yet."""
    if isinstance(record, Reference):
        return ""
    if isinstance(record, LogEntry):
        return evidence_rules.fault(commitment, Evidence(log_entry=record))
    is_say_so = record.is_text and record.speaker.is_ours and not delivers(record.text, commitment.action)
    return evidence_rules.fault(commitment, Evidence(turn=record)) or (
        evidence_rules.OWN_WORD if is_say_so else ""
    )
