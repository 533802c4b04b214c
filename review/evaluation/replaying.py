"""Putting labelled conversations through recording, the gate, repairs and the audit."""

from collections.abc import Sequence
from datetime import UTC, datetime

from django.conf import settings
from django.db import transaction

from ledger.actions.auditing import audit_pending
from ledger.actions.directory import account_named
from ledger.actions.recording import ReadExcerpt, asks_in, record_readings
from ledger.acts import ActionKind, Kind
from ledger.extraction.findings import Reading
from ledger.identity import digest
from ledger.models import (
    Actor,
    ActPolicy,
    Approval,
    Clarification,
    Commitment,
    Conversation,
    Counterparty,
    Evidence,
    Import,
    Repair,
    Speaker,
    Team,
    Turn,
)
from ledger.outbound.authority import Ask
from ledger.policy import Authority, Stage, TaskStatus
from ledger.queries.excerpts import Excerpt
from ledger.queries.repairs import overlay_of
from ledger.queries.stakes import clarification_matters, repair_matters
from ledger.transcript import Role
from review.datasets.contents import LabelledConversation
from review.evaluation.outcomes import Approved, Outcome, Recorded, Repaired, TurnOutcome
from review.evaluation.scratch import scratch_ledger

UNDATED = datetime(2000, 1, 3, tzinfo=UTC)


def replay(
    conversations: Sequence[LabelledConversation],
    readings: Sequence[list[Reading]],
    policy: ActPolicy,
    team: Team,
) -> list[Outcome]:
    """Each as if it had just gone quiet, and alone in the ledger. No person decides anything."""
    with scratch_ledger():
        copy = ActPolicy.objects.create(
            fingerprint="", classifier={}, floor=policy.floor, sure=policy.sure, created_at=UNDATED
        )
        return [_replay(*pair, copy, team) for pair in zip(conversations, readings, strict=True)]


@transaction.atomic
def _replay(
    labelled: LabelledConversation, readings: list[Reading], policy: ActPolicy, team: Team
) -> Outcome:
    now = max((turn.at for turn in labelled.turns if turn.at), default=UNDATED) + settings.QUIET_AFTER
    read = ReadExcerpt(_stored(labelled, now), readings, {})
    record_readings([read], _answers(labelled, read), policy, team, now=now)
    audit_pending(now=now)
    outcome = _outcome(readings)
    # This also drops the jobs that would be woken on commit.
    transaction.set_rollback(True)
    return outcome


def _stored(labelled: LabelledConversation, now: datetime) -> Excerpt:
    cockpit = Actor.cockpit()
    origin = Import.objects.create(submitted_by=cockpit, started_at=now)
    conversation = Conversation.objects.create(length=len(labelled.turns), unaudited=True, last_import=origin)
    speakers = {}
    for turn in labelled.turns:
        if turn.speaker not in speakers:
            key, is_customer = digest(turn.speaker), turn.role is Role.CUSTOMER
            party = Counterparty.objects.create(key=key, name=turn.name) if is_customer else None
            speakers[turn.speaker] = Speaker.objects.create(
                key=key, name=turn.name, role=turn.role, counterparty=party
            )
    customers = [each.counterparty for each in speakers.values() if each.counterparty]
    if len(customers) == 1:
        conversation.counterparty = customers[0]
    accounts = {name: account_named(name) for name in {turn.account for turn in labelled.turns}}
    turns = Turn.objects.bulk_create(
        Turn(
            conversation=conversation,
            key=str(turn.position),
            position=turn.position,
            speaker=speakers[turn.speaker],
            overlapping=turn.overlapping,
            form=turn.form,
            text=turn.text,
            quoted=turn.quoted or None,
            at=turn.at,
            account=accounts[turn.account],
            tool=turn.tool,
            call_id=turn.call_id,
            failed=turn.failed,
            origin=origin,
            submitted_by=cockpit,
            stored_at=turn.at or now,
        )
        for turn in labelled.turns
    )
    return Excerpt(conversation, turns, recorded_from=1)


def _answers(labelled: LabelledConversation, read: ReadExcerpt) -> dict[Ask, Authority]:
    """From the dataset. Where a grant changed within the conversation, the stricter answer holds."""
    lacking = {
        each.ask(kind)
        for each in read
        if each.undertakings or each.approvals
        for kind in ActionKind
        if kind not in labelled.turns[each.turn.position - 1].granted
    }
    return {ask: Authority.UNVERIFIED if ask in lacking else Authority.GRANTED for ask in asks_in(read)}


def _outcome(readings: list[Reading]) -> Outcome:
    turns = {position: TurnOutcome(reading) for position, reading in enumerate(readings, 1)}
    commitments = list(
        Commitment.objects.select_related("turn", "wording", "account", "task").order_by("start")
    )
    repairs = list(Repair.objects.select_related("turn", "target").order_by("start"))
    for each in commitments:
        turns[each.turn.position].commitments.append(_recorded(each))
    for approval in Approval.objects.select_related("turn", "account").order_by("start"):
        granted = approval.authority == Authority.GRANTED
        turns[approval.turn.position].approvals.append(
            Approved(approval.target, str(approval.account or ""), granted)
        )
    for repair in repairs:
        turns[repair.turn.position].repairs.append(Repaired(repair.target.position, repair.old))
    to_confirm = Evidence.objects.filter(commitment__kind=Kind.PROMISE, commitment__evidence=None)
    decisions = (
        sum(each.needs_review for each in commitments)
        + sum(map(_is_risky_task, commitments))
        + Repair.objects.filter(repair_matters()).count()
        + Clarification.objects.filter(clarification_matters()).count()
        + to_confirm.values("commitment").distinct().count()
    )
    return Outcome(list(turns.values()), decisions)


def _is_risky_task(commitment: Commitment) -> bool:
    return commitment.task_status == TaskStatus.PROPOSED and not ActionKind(commitment.action).is_low_risk


def _recorded(commitment: Commitment) -> Recorded:
    account = str(commitment.account or "")
    for repair in commitment.repairs.order_by("turn__position") if account else ():
        if (overlay := overlay_of(repair)).is_all_of(account):
            account = overlay.new
    proof = commitment.evidence.turn if commitment.evidence else None
    return Recorded(
        Kind(commitment.kind),
        commitment.wording.statement,
        account,
        passed_gate=commitment.stage == Stage.TASK_PROPOSED,
        has_task=commitment.task_status not in ("", TaskStatus.CANCELLED),
        closed_on=proof.position if proof else None,
        repeats=commitment.duplicate_of_id is not None,
    )
