"""Answering "May Dana issue refunds?". The answer is a grant or a ban, on every account."""

from datetime import datetime

from django.conf import settings
from django.db import transaction

from ledger.actions import granting, journal, staging
from ledger.acts import ActionKind
from ledger.errors import ConflictError
from ledger.models import Actor, Commitment, Event, Grant, Speaker, Team
from ledger.queries.permissions import waiting_on
from ledger.replay import State

ANSWERED = "No promise waits for this answer any more. Nothing was changed."


@transaction.atomic
def answer_permission(
    speaker: Speaker, action: ActionKind, *, allowed: bool, actor: Actor, now: datetime
) -> int:
    """Returns how many promises waited. Only the grants table is asked, so all of it is one transaction."""
    journal.require_lead(actor)
    Team.objects.select_for_update().get()
    waiting = waiting_on(speaker, action)
    ids = list(waiting.order_by("pk").values_list("pk", flat=True))
    if not ids:
        raise ConflictError(ANSWERED)
    granting.grant(granting.Terms(speaker, action, allowed=allowed), actor=actor, now=now)
    staging.restage(waiting, now=now)
    if new := Grant.objects.filter(granted_by=actor, granted_at=now, action=action).order_by("pk").last():
        journal.log(Event.Kind.PERMISSION_DECIDED, actor=actor, now=now, grant=new.pk, permission=ids[0])
    return len(ids)


def _ask_again(subject: State, now: datetime) -> None:
    grant = Grant.objects.get(pk=subject["grant"])
    if grant.granted_by:
        granting.revoke(grant.pk, actor=grant.granted_by, now=now)
    if not settings.AUTHORITY_URL:
        staging.restage(Commitment.objects.filter(action=grant.action), now=now)


REVERTERS = {Event.Kind.PERMISSION_DECIDED: _ask_again}
