"""What the labelling page offers beside a conversation: the model's reading, and the grants of the time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from django.db.models import F, QuerySet

from ledger.acts import Act, Kind
from ledger.models import Approval, Commitment, Finding, Grant, Quoting, Repair, Turn
from ledger.policy import Authority
from ledger.queries.authority import grants_in_force
from ledger.transcript import Span
from review.label_json import LONGEST_WORDS, MOST_ACTS
from review.labels import LabelledAct, Target, TurnLabel

Record = TypeVar("Record", bound=Quoting)


def model_reading(conversation_id: int) -> dict[int, TurnLabel]:
    """By turn id. A turn that has not been read at its current revision has none."""
    current = {"turn__conversation": conversation_id, "revision": F("turn__revision")}
    records: dict[int, list[Quoting]] = defaultdict(list)
    tables: list[QuerySet[Any]] = [Commitment.objects.all(), Approval.objects.all(), Repair.objects.all()]
    for table in tables:
        for record in table.filter(**current):
            records[record.turn_id].append(record)
    findings = Finding.objects.filter(**current, failure="").order_by("pk")
    return {each.turn_id: _label(each, records[each.turn_id]) for each in findings}


def _label(finding: Finding, records: list[Quoting]) -> TurnLabel:
    acts = (_act(move, records) for move in finding.moves if move["act"] != Act.OTHER)
    return TurnLabel(tuple(dict.fromkeys(acts))[:MOST_ACTS])


def _act(move: dict[str, Any], records: list[Quoting]) -> LabelledAct:
    def record(kind: type[Record]) -> Record | None:
        found = (each for each in records if isinstance(each, kind))
        return next((each for each in found if each.span.overlaps(Span(*move["span"]))), None)

    target = Target(move["target"][:LONGEST_WORDS]) if move["target"] else Target(turn=move["answers"])
    read = LabelledAct(Act(move["act"]), target=target, claims_done=move["claims_done"])
    if read.act is Act.COMMITMENT:
        if not (made := record(Commitment)):
            return replace(read, kind=Kind(move.get("kind", Kind.PROMISE)))
        authority = Authority(made.authority) if made.authority else None
        return replace(
            read, kind=Kind(made.kind), authority=authority, target=target if made.has_target else Target()
        )
    if read.act is Act.APPROVAL and (approval := record(Approval)):
        return replace(read, authority=Authority(approval.authority))
    if read.act is Act.REPAIR and (repair := record(Repair)):
        return replace(
            read, target=Target(turn=repair.target_id), field=repair.field, old=repair.old, new=repair.new
        )
    return read


def grants_held(turns: Sequence[Turn]) -> dict[int, list[Grant]]:
    """Each turn's speaker's, when it was said or else imported. Turns between two changes share a query."""
    changes = sorted(
        at for pair in Grant.objects.values_list("granted_at", "revoked_at") for at in pair if at
    )
    in_force: dict[int, list[Grant]] = {}
    held = {}
    for turn in turns:
        at = turn.at or turn.stored_at
        if (period := bisect_right(changes, at)) not in in_force:
            in_force[period] = list(grants_in_force(at))
        held[turn.pk] = [grant for grant in in_force[period] if grant.is_held_by(turn.speaker)]
    return held
