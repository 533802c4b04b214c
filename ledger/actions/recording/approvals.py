"""Recording spoken approvals, each with an authority check of its own."""

from datetime import datetime

from ledger.actions.recording.batch import Batch, ReadTurn, pair_up
from ledger.acts import ActionKind
from ledger.extraction.findings import Move
from ledger.models import Approval, Refusal
from ledger.policy import Authority


def record_approvals(batch: Batch) -> None:
    stored = batch.by_turn(Approval.objects.all())
    for read in batch:
        for approval, move in pair_up(
            read.turn, stored[read.turn.pk], read.approvals, lambda each: each.span, _is_for
        ):
            if approval and approval.touched:
                continue
            if move:
                _record(approval or Approval(turn=read.turn), move, read, batch)
            elif approval and not approval.withdrawn:
                approval.withdrawn = True
                approval.save(update_fields=["withdrawn"])


def refuse_if_unauthorized(approval: Approval, *, now: datetime) -> None:
    """A customer's "yes, please send it" is consent to routine work, not an attempt to authorize anything."""
    speaker = approval.turn.speaker
    is_consent = ActionKind(approval.action).is_low_risk and not speaker.is_ours
    if approval.authority == Authority.GRANTED or is_consent:
        return
    attempt = {"speaker": speaker, "action": approval.action, "account": approval.account}
    Refusal.objects.get_or_create(
        approval=approval, defaults={"cause": approval.authority, "at": now, **attempt}
    )


def _is_for(approval: Approval, move: Move) -> bool:
    return approval.target == move.target


def _record(approval: Approval, move: Move, read: ReadTurn, batch: Batch) -> None:
    account = read.excerpt.account(read.turn)
    is_same = (approval.revision, approval.target) == (read.turn.revision, move.target)
    if approval.pk and is_same and approval.account == account and not approval.withdrawn:
        return
    approval.revision, (approval.start, approval.end) = read.turn.revision, move.span
    approval.target, approval.action, approval.withdrawn = move.target, move.action, False
    approval.answers = read.excerpt.turns[move.answers.turn] if move.answers else None
    approval.account = account
    approval.authority = batch.answers[read.ask(approval.action)]
    approval.save()
    if not read.is_history:
        refuse_if_unauthorized(approval, now=batch.now)
