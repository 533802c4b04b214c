"""The texts that never count as commitments."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from ledger.actions import muting
from ledger.models import Commitment, MutedText
from ledger.queries.muting import described, listed, removed_with, turns_to_read_again
from review.access import LEADS, OVERSEERS, Request, allow
from review.views.answers import decided, deciding
from review.views.workspace import paged


@allow(OVERSEERS)
def muted_texts(request: Request) -> HttpResponse:
    context = paged(request, listed())
    return render(request, "muting/list.html", context | {"rows": described(context["rows"])})


@allow(LEADS)
def effect(request: Request, pk: int) -> HttpResponse:
    """Counting compares every open row, so it waits until a lead opens the form."""
    commitment = get_object_or_404(Commitment.objects.select_related("wording"), pk=pk)
    return render(request, "muting/effect.html", {"count": removed_with(commitment)})


@allow(LEADS)
@deciding
def unmute(request: Request, pk: int) -> HttpResponse:
    text = get_object_or_404(MutedText, pk=pk)
    is_read_again = turns_to_read_again(text.sentences.filter(removed=None)).exists()
    count = muting.unmute(text.pk, actor=request.user, now=timezone.now())
    back = f" {count:,} row{pluralize(count, ' is,s are')} back." if count else ""
    later = " What was kept out will be back in a moment." if is_read_again else ""
    return decided(request, f"Unmuted.{back}{later}", to=reverse("muted-texts"))
