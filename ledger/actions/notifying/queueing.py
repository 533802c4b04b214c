"""Putting notifications in the outbox. While they are off nothing is kept, so there is never a backlog."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import transaction

from ledger.actions import outbox
from ledger.actions.people import require_admin
from ledger.errors import LedgerError
from ledger.models import Actor, Commitment, Delivery, Notification, NotificationItem
from ledger.outbound.channels import Channel, channels_for, personal_channel, team_channels

Kind = Notification.Kind


def note_new(commitments: Iterable[Commitment], *, now: datetime) -> None:
    """Call in the transaction that records them. They wait for the end of the scan.

    A debt that was told of under another of its turns is no news.
    """
    promises = [each for each in commitments if each.is_gated]
    if promises and team_channels():
        told = NotificationItem.objects.filter(commitment__duplicate_of__in=promises).exclude(
            notification=None
        )
        known = set(told.values_list("commitment__duplicate_of", flat=True))
        NotificationItem.objects.bulk_create(
            NotificationItem(commitment=each, occasion=NotificationItem.Occasion.NEW, noted_at=now)
            for each in promises
            if each.pk not in known
        )


@transaction.atomic
def notify(recipient: Actor | None, text: str, *, path: str = "", now: datetime) -> bool:
    """Tell an actor one thing, or else name them to the team. False if there is nowhere to send it.

    Call it in the transaction that causes it. `path` is the page that the message links to.
    Without a recipient it is for the team.
    """
    if not channels_for(recipient):
        return False
    queue(Kind.NOTICE, recipient, now=now, text=text, path=path)
    return True


@transaction.atomic
def send_test(recipient: Actor | None, *, actor: Actor, now: datetime) -> None:
    """To a person's own address, or to the team's channels."""
    if recipient != actor:
        require_admin(actor)
    if recipient and not personal_channel(recipient):
        raise LedgerError(f"{recipient} has no address that the cockpit can send to.")
    if not channels_for(recipient):
        raise LedgerError("The team has no channel. Set COCKPIT_NOTIFY_URLS and restart.")
    queue(Kind.TEST, recipient, now=now)


def queue(kind: Kind, recipient: Actor | None, *, now: datetime, **fields: Any) -> Notification:
    notification = Notification.objects.create(kind=kind, recipient=recipient, queued_at=now, **fields)
    address(notification, channels_for(recipient), now=now)
    return notification


def address(notification: Notification, channels: Iterable[Channel], *, now: datetime) -> None:
    """Each channel gets a delivery of its own, so that one that fails makes no other hear it twice."""
    for channel in channels:
        outbox.enqueue(
            Delivery.Topic.NOTIFICATION, {"channel": channel.name}, now=now, notification=notification
        )
