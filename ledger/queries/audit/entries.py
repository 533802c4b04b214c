"""What log entries show of a commitment."""

from collections.abc import Iterator, Sequence

from django.db.models import F, Q, QuerySet

from ledger import matching
from ledger.acts import ActionKind
from ledger.matching import Match, Promised
from ledger.matching.particulars import Particulars
from ledger.mentions import Tie, keys_of, names_of, tie
from ledger.models import Commitment, Counterparty, Evidence, LogEntry
from ledger.policy import UNCLOSED
from ledger.queries.audit import reach
from ledger.queries.audit.kinship import same_people


def likely_entries(
    commitment: Commitment, promised: Promised, entries: Sequence[LogEntry]
) -> Iterator[tuple[Match, LogEntry]]:
    for entry in entries:
        if (
            not entry.failed
            and (match := matching.match_entry(promised, entry.text))
            and tie(commitment, entry)
        ):
            yield match, entry


def pointed_to(offers: Sequence[Evidence], logged: Sequence[LogEntry]) -> list[LogEntry]:
    """Entries that name nobody, such as a build's, which the audit meets only when they are offered."""
    offered = (offer.log_entry for offer in offers if offer.log_entry)
    return [each for each in offered if not (each.counterparty or each.account_id or each in logged)]


def context_of(entry: LogEntry, logged: list[LogEntry]) -> list[LogEntry]:
    """The entries that could take this one back. For one that was pointed to, its system's next ones too."""
    if entry in logged:
        return logged
    return [*logged, *entry.system.log_entries.filter(at__gte=entry.at).order_by("at")[: reach.ENTRIES]]


def is_beyond_doubt(
    commitment: Commitment, promised: Promised, entry: LogEntry, entries: Sequence[LogEntry]
) -> bool:
    """For an entry that matches exactly: whether it can only be about this promise, and still stands."""
    particulars = Particulars.of(entry.text)
    if entry.at > commitment.expires_at and not promised.particulars.shared_with(particulars):
        return False
    shares_a_reference = bool(promised.particulars.references & particulars.references)
    return (
        _is_same_counterparty(commitment, entry, shares_a_reference)
        and not any(_takes_back(later, entry, promised) for later in entries if later.at >= entry.at)
        and not _is_spent(entry, commitment)
        and not _has_rival(commitment, entry)
    )


def _is_same_counterparty(commitment: Commitment, entry: LogEntry, shares_a_reference: bool) -> bool:
    strength = tie(commitment, entry)
    if strength is Tie.BY_NAME and not shares_a_reference:
        return not _has_namesake(commitment)
    return strength is Tie.BY_ADDRESS or shares_a_reference


def _has_namesake(commitment: Commitment) -> bool:
    name = str(commitment.counterparty)
    others = Counterparty.objects.filter(name__istartswith=name.partition(" ")[0]).exclude(
        pk__in=_same_person(commitment)
    )
    return any(keys_of(name) & keys_of(other) for other in others.values_list("name", flat=True))


def _takes_back(later: LogEntry, entry: LogEntry, promised: Promised) -> bool:
    if later == entry or not (later.failed or matching.reports_a_setback(promised, later.text)):
        return False
    same_id = bool(entry.source_id) and (later.system_id, later.source_id) == (
        entry.system_id,
        entry.source_id,
    )
    return same_id or matching.is_about(promised, later.text)


def _is_spent(entry: LogEntry, commitment: Commitment) -> bool:
    """One refund keeps one promise, however many times its system reports it."""
    reports = entry.system.log_entries.filter(source_id=entry.source_id) if entry.source_id else [entry]
    closings = Evidence.objects.filter(log_entry__in=reports, commitment__evidence=F("pk"))
    return closings.filter(commitment__kind=commitment.kind).exists()


def _has_rival(commitment: Commitment, entry: LogEntry) -> bool:
    rivals = _alike(commitment).filter(status__in=UNCLOSED, action=commitment.action, made_at__lt=entry.at)
    current = rivals.filter(history=False) if not commitment.history else rivals
    return any(
        matching.match_entry(
            Promised(statement, ActionKind(commitment.action), counterparty=names_of(commitment)), entry.text
        )
        is Match.EXACT
        for statement in current.values_list("wording__statement", flat=True)
    )


def _alike(commitment: Commitment) -> QuerySet[Commitment]:
    """Our other commitments of this kind to the same counterparty or account."""
    same = Q(counterparty__in=_same_person(commitment)) | Q(account=commitment.account_id or 0)
    if commitment.counterparty and commitment.counterparty.email:
        same |= Q(counterparty__email__iexact=commitment.counterparty.email)
    return Commitment.objects.filter(same, kind=commitment.kind, ours=True).exclude(pk=commitment.pk)


def _same_person(commitment: Commitment) -> set[int]:
    return set().union(*same_people([commitment.counterparty_id]).values())
