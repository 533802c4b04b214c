"""Whether an answer could change a commitment, an approval or a task. Only then is a person asked.

Nothing is stored, so a question enters and leaves the queue as the records that it bears on come and go.
"""

from django.db.models import Exists, OuterRef, Q

from ledger.acts import Kind, Reason
from ledger.models import Approval, Candidate, Commitment
from ledger.policy import UNCLOSED, Status

# An intent that has expired is out of every view, and has no task.
IN_PLAY = Q(status=Status.OPEN) | Q(status=Status.EXPIRED, kind=Kind.PROMISE)
STANDING = Q(withdrawn=False, lapsed_by=None)


def repair_matters() -> Q:
    """One that a lead aimed, or decided before, stays theirs to finish."""
    affected = Commitment.objects.filter(IN_PLAY, repairs=OuterRef("pk"))
    lapsing = Approval.objects.filter(
        STANDING,
        _approves(OuterRef("target"), OuterRef("old")),
        turn__conversation=OuterRef("turn__conversation"),
        turn__position__lt=OuterRef("turn__position"),
    )
    return Q(touched=True) | Q(Exists(affected)) | Q(Exists(lapsing))


def clarification_matters() -> Q:
    """Saying who spoke, or what a yes agreed to, always records a commitment or an approval."""
    its_own = Commitment.objects.filter(pk=OuterRef("commitment"), status__in=UNCLOSED)
    party = OuterRef("counterparty")
    theirs = Commitment.objects.filter(IN_PLAY, counterparty=party)
    merged = Commitment.objects.filter(IN_PLAY, counterparty__merged_into=party)
    return (
        Q(reason__in=[Reason.SPEAKER_UNKNOWN, Reason.ACKNOWLEDGEMENT_AMBIGUOUS])
        | Q(Exists(its_own))
        | (Q(counterparty__isnull=False) & (Q(Exists(theirs)) | Q(Exists(merged))))
        | (Q(reason=Reason.REPAIR_TARGET_AMBIGUOUS) & _could_be_placed_on_a_record())
    )


def _could_be_placed_on_a_record() -> Q:
    """By one of its candidates. Where it has none, a lead may type any earlier words."""
    conversation, words = OuterRef("turn__conversation"), OuterRef("text")
    commitments = Commitment.objects.filter(IN_PLAY, turn__conversation=conversation)
    approvals = Approval.objects.filter(STANDING, turn__conversation=conversation)
    said_at = OuterRef("clarification__turn__position")
    holding = commitments.filter(
        Q(turn__position__lte=said_at) | Q(drawn_from=OuterRef("turn")),
        Q(wording__quote__icontains=words)
        | Q(wording__statement__icontains=words)
        | Q(wording__deadline_phrase__icontains=words)
        | Q(wording__condition__icontains=words)
        | Q(account__name__iexact=words),
    )
    lapsing = approvals.filter(_approves(OuterRef("turn"), words), turn__position__lt=said_at)
    candidates = Candidate.objects.filter(clarification=OuterRef("pk"))
    earlier = Q(turn__position__lt=OuterRef("turn__position"))
    any_earlier = Q(Exists(commitments.filter(earlier))) | Q(Exists(approvals.filter(earlier)))
    return Q(Exists(candidates.filter(Exists(holding) | Exists(lapsing)))) | (
        ~Q(Exists(candidates)) & any_earlier
    )


def _approves(turn: OuterRef, words: OuterRef) -> Q:
    """The approvals that `ledger.actions.lapsing` would end, if these words of that turn were corrected."""
    return Q(turn=turn) | Q(answers=turn) | Q(target__icontains=words)
