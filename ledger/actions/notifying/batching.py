"""Gathering what there is to tell into few messages. Schedulers take turns, by a lock on the team's row."""

from collections import defaultdict
from datetime import datetime, time, timedelta, tzinfo

from django.conf import settings
from django.db import transaction

from ledger.actions.notifying.queueing import queue
from ledger.models import Actor, Notification, NotificationItem, NotifyingSince, Team
from ledger.outbound.channels import are_on, channels_for, personal_channel, team_channels
from ledger.queries.notifications import is_too_soon, ready_items, untold_missed, untold_near, waiting_items

Kind = Notification.Kind
Occasion = NotificationItem.Occasion

LULL = timedelta(minutes=2)
LONGEST_HOLD = timedelta(hours=1)
DIGEST_TIME = time(9)


@transaction.atomic
def sweep(*, now: datetime) -> None:
    """Queue all that has fallen due."""
    team = Team.objects.select_for_update().get()
    if not are_on():
        NotifyingSince.objects.all().delete()
        waiting_items().delete()
        return
    since = _since(now)
    if _arrivals_have_paused(now) and not is_too_soon(Kind.NEW, None, now):
        announce_new(now=now)
    _remind(since, now)
    slot = _last_digest_slot(team.tzinfo, now)
    if slot and slot > since and team_channels() and not _has_digest(slot):
        queue(Kind.DIGEST, None, now=now, slot=slot)


@transaction.atomic
def announce_new(*, now: datetime) -> None:
    """One message for all the promises recorded since the last."""
    Team.objects.select_for_update().get()
    _since(now)
    if team_channels() and ready_items(now).exists():
        ready_items(now).update(notification=queue(Kind.NEW, None, now=now))


def _since(now: datetime) -> datetime:
    return NotifyingSince.objects.get_or_create(pk=1, defaults={"at": now})[0].at


def _arrivals_have_paused(now: datetime) -> bool:
    """Live sources may never pause, and are not waited for beyond an hour. An import of history is."""
    arriving = ready_items(now).filter(noted_at__gt=now - LULL)
    if ready_items(now).filter(noted_at__lte=now - LONGEST_HOLD).exists():
        arriving = arriving.filter(commitment__history=True)
    return not arriving.exists()


def _remind(since: datetime, now: datetime) -> None:
    """Owners without an address share one message to the team."""
    batches: dict[Actor | None, list[NotificationItem]] = defaultdict(list)
    for occasion, untold in ((Occasion.NEAR, untold_near(now)), (Occasion.MISSED, untold_missed(since, now))):
        for each in untold:
            item = NotificationItem(commitment=each, occasion=occasion, due_at=each.due_at, noted_at=now)
            batches[each.owner if personal_channel(each.owner) else None].append(item)
    for recipient, items in batches.items():
        if channels_for(recipient) and not is_too_soon(Kind.DEADLINES, recipient, now):
            notification = queue(Kind.DEADLINES, recipient, now=now)
            for item in items:
                item.notification = notification
            NotificationItem.objects.bulk_create(items)


def _last_digest_slot(zone: tzinfo, now: datetime) -> datetime | None:
    if settings.DIGEST_WEEKDAY is None:
        return None
    today = now.astimezone(zone).date()
    day = today - timedelta(days=(today.weekday() - settings.DIGEST_WEEKDAY) % 7)
    slot = datetime.combine(day, DIGEST_TIME, zone)
    return slot if slot <= now else slot - timedelta(weeks=1)


def _has_digest(slot: datetime) -> bool:
    """A new time zone moves the slot by hours, and must not bring a second digest."""
    return Notification.objects.filter(slot__gt=slot - timedelta(days=2)).exists()
