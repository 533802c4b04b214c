"""A stretch of a conversation, with its words cut into pieces that can be marked."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ledger.models import Approval, Clarification, Commitment, Quoting, Repair, Turn
from ledger.queries.transcripts import Annotations
from ledger.transcript import Span


@dataclass(frozen=True, slots=True)
class Mark:
    """`number` stands before the words, and `repair` shows its new value after them."""

    turn_id: int
    revision: int
    span: Span
    style: str
    number: int | None = None
    repair: Repair | None = None

    @classmethod
    def of(cls, record: Quoting, style: str, number: int | None = None) -> "Mark":
        return cls(record.turn_id, record.revision, record.span, style, number)


@dataclass(frozen=True, slots=True)
class Piece:
    start: int
    text: str
    styles: str
    numbers: list[int]
    repairs: list[Repair]

    @property
    def element(self) -> str:
        return "del" if "struck" in self.styles else "mark" if "chosen" in self.styles else "span"


@dataclass(frozen=True, slots=True)
class Line:
    turn: Turn
    pieces: list[Piece]
    commitments: list[Commitment] = field(default_factory=list)
    approvals: list[Approval] = field(default_factory=list)
    unplaced_repairs: list[Clarification] = field(default_factory=list)


def lines(turns: Sequence[Turn], notes: Annotations, marks: Iterable[Mark] = ()) -> list[Line]:
    by_turn = defaultdict(list)
    for mark in (*marks, *_marks(notes)):
        by_turn[mark.turn_id, mark.revision].append(mark)
    return [
        Line(
            turn,
            pieces(turn.text, [*by_turn[turn.pk, turn.revision], *_quoted(turn)]),
            [each for each in notes.commitments if each.turn_id == turn.pk],
            [each for each in notes.approvals if each.turn_id == turn.pk],
            [each for each in notes.unplaced_repairs if each.turn_id == turn.pk],
        )
        for turn in turns
    ]


def pieces(text: str, marks: Sequence[Mark]) -> list[Piece]:
    cuts = sorted({0, len(text), *(min(edge, len(text)) for mark in marks for edge in mark.span)})
    return [
        Piece(
            start,
            text[start:end],
            " ".join(sorted({mark.style for mark in marks if mark.span.overlaps(Span(start, end))})),
            [mark.number for mark in marks if mark.number and mark.span.start == start],
            [mark.repair for mark in marks if mark.repair and mark.span.end == end],
        )
        for start, end in pairwise(cuts)
    ]


def _marks(notes: Annotations) -> list[Mark]:
    return [Mark.of(commitment, "promised") for commitment in notes.commitments] + [
        Mark(repair.target_id, repair.target_revision, repair.target_span, "struck", repair=repair)
        for repair in notes.repairs
    ]


def _quoted(turn: Turn) -> list[Mark]:
    return [Mark(turn.pk, turn.revision, span, "quoted") for span in turn.quoted_spans]
