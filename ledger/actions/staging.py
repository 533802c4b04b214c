"""Putting promises through the gate."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from ledger.actions import journal
from ledger.actions.refusing import Cause, lapse
from ledger.acts import Act
from ledger.extraction.classifiers.encoder import action_kind
from ledger.models import Account, Actor, Commitment, Event, Speaker
from ledger.outbound.authority import Ask, check, check_all
from ledger.policy import UNCLOSED, Authority, Stage, TaskStatus, stage_commitment
from ledger.replay import State

UNGATED: State = {"stage": "", "authority": ""}


def staged(speaker: Speaker, target: str, authority: Authority) -> State:
    result = stage_commitment(Act.COMMITMENT, speaker.role, target, authority is Authority.GRANTED)
    return {"stage": result.state, "authority": authority}


def staged_afresh(speaker: Speaker, statement: str, account: Account | None, action: str = "") -> State:
    """The fields of a promise with a new statement. It asks for authority, so call it before locking."""
    action = action or action_kind(statement)
    authority = check(Ask.about(speaker, action, account))
    return {"action": action, "has_target": True, **staged(speaker, statement, authority)}


def ask_about(commitment: Commitment) -> Ask:
    return Ask.about(commitment.speaker, commitment.action, commitment.account)


def staged_again(commitment: Commitment, authority: Authority) -> State:
    target = commitment.wording.statement if commitment.has_target else ""
    return staged(commitment.speaker, target, authority)


def apply_answer(commitment: Commitment, authority: Authority, *, now: datetime) -> None:
    """Bring a locked promise in line with a fresh answer. Losing authority refuses an approved task."""
    if authority == commitment.authority:
        return
    was_approved = commitment.task_status == TaskStatus.APPROVED
    gate = staged_again(commitment, authority)
    journal.append(commitment, Event.Kind.STAGED, actor=Actor.cockpit(), now=now, **gate)
    if was_approved:
        lapse(commitment, Cause(authority), now=now)


def restage(commitments: QuerySet[Commitment], *, now: datetime, limit: int | None = None) -> int:
    """Ask again about unclosed promises, after a grant or an identity has changed. Returns how many moved."""
    staged_before = commitments.filter(status__in=UNCLOSED, history=False).exclude(stage="")
    rows = list(staged_before.select_related("speaker__actor", "account").order_by("-pk"))
    answers = check_all(map(ask_about, rows))
    outdated = [row for row in rows if answers[ask_about(row)] != row.authority]
    return sum(_move(row, answers[ask_about(row)], now) for row in outdated[:limit])


def restage_waiting(*, now: datetime) -> None:
    restage(Commitment.objects.filter(stage=Stage.REVIEW), now=now)


@transaction.atomic
def _move(seen: Commitment, authority: Authority, now: datetime) -> bool:
    commitment = journal.lock(seen.pk)
    is_same_question = (
        commitment.is_unclosed and commitment.is_gated and ask_about(commitment) == ask_about(seen)
    )
    if is_same_question and commitment.authority == seen.authority:
        apply_answer(commitment, authority, now=now)
    return commitment.stage != seen.stage
