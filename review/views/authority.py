"""Who may do what, and what was refused."""

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils import timezone

from ledger.actions import granting, permitting
from ledger.actions.undo import is_undoable
from ledger.acts import ActionKind
from ledger.errors import LedgerError
from ledger.models import Grant, Speaker
from ledger.models.authority import DOING
from ledger.queries import authority, permissions
from review.access import LEADS, OVERSEERS, Request, allow
from review.forms.fields import posted
from review.forms.grants import GrantForm, PermissionForm
from review.views.answers import cleaned, decided, deciding
from review.views.workspace import paged


@allow(LEADS)
def grants(request: Request) -> HttpResponse:
    form, now = GrantForm(posted(request), request.GET), timezone.now()
    if form.is_valid():
        try:
            moved = granting.grant(form.terms(), actor=request.user, now=now)
        except LedgerError as error:
            form.add_error(None, str(error))
        else:
            staged = f" Staged {moved} waiting promise{pluralize(moved)}." if moved else ""
            messages.success(request, f"Saved.{staged}")
            return redirect("grants")
    context = {
        "form": form,
        "in_force": authority.grants_in_force(now),
        "waiting": permissions.permissions(now),
        "has_service": bool(settings.AUTHORITY_URL),
    }
    return render(request, "authority/grants.html", context | paged(request, authority.revoked_grants()))


@allow(LEADS)
@deciding
def revoke(request: Request, pk: int) -> HttpResponse:
    grant = get_object_or_404(Grant, pk=pk)
    granting.revoke(grant.pk, actor=request.user, now=timezone.now())
    messages.success(request, f"Revoked: {grant}.")
    return redirect("grants")


@allow(LEADS)
@deciding
def answer_permission(request: Request, pk: int, action: str) -> HttpResponse:
    if action not in DOING:
        raise Http404
    speaker, now = get_object_or_404(Speaker, pk=pk), timezone.now()
    allowed = cleaned(PermissionForm(request.POST))["effect"] == "may"
    count = permitting.answer_permission(
        speaker, ActionKind(action), allowed=allowed, actor=request.user, now=now
    )
    waited = f"{count:,} promise{pluralize(count)}"
    message = (
        f"{speaker} may {DOING[action]}. That settles {waited}."
        if allowed
        else f"{speaker} may not {DOING[action]}. See Needs review for the {waited} already made."
    )
    return decided(request, message, undoable=is_undoable(actor=request.user, at=now))


@allow(OVERSEERS)
def refusals(request: Request) -> HttpResponse:
    return render(request, "authority/refusals.html", paged(request, authority.refusals()))
