"""What a model decides about a conversation, clause by clause. The pipeline makes readings of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Protocol, runtime_checkable

from ledger.acts import ActionKind
from ledger.extraction.classifiers.base import Usage
from ledger.extraction.findings import Place, Utterance
from ledger.transcript import Span


class Stance(StrEnum):
    """What a clause does about an action.

    An intent is for this exchange, and a hedge for some day. Assent takes up an earlier offer or request
    without saying the action, and is unclear where it could mean several. Settling shows that the action
    was carried out or withdrawn.
    """

    NONE = "none"
    PROMISE = "promise"
    INTENT = "intent"
    HEDGE = "hedge"
    OFFER = "offer"
    REQUEST = "request"
    ASSENT = "assent"
    UNCLEAR = "unclear"
    SETTLING = "settling"


ANSWERING = (Stance.ASSENT, Stance.UNCLEAR)
BINDING = (Stance.PROMISE, Stance.INTENT, Stance.HEDGE, *ANSWERING)


class Plain(StrEnum):
    """The acts that bind no one."""

    ASKS = "asks"
    REPORTS = "reports"
    CLAIMS_DONE = "claims-done"
    ACKNOWLEDGES = "acknowledges"
    HANDS_OFF = "hands-off"


FIELDS = ("value", "date", "time", "amount", "quantity", "name", "address", "email", "phone", "identifier")


class Link(NamedTuple):
    """An earlier clause, by its index, and the chance that both are about the same action."""

    clause: int
    chance: float


@dataclass(frozen=True, slots=True)
class Change:
    """A new value, and the earlier one that it replaces. There are several where any could be meant."""

    new: Span
    field: str
    olds: tuple[Place, ...]


@dataclass(frozen=True, slots=True)
class Clause:
    """A sentence, or one deed of a sentence that has several. `words` say what is to be done.

    `confidence` is the chance that it undertakes or takes up an action, `owed` that this is still owed when
    the exchange ends, and `settled` that the exchange carried it out or withdrew it. `links` go from the
    likeliest down. A clause that the pre-filter turned away is not `studied`, and has plain acts only.
    """

    turn: int
    sentence: Span
    words: Span
    plain: frozenset[Plain] = frozenset()
    studied: bool = False
    stance: Stance = Stance.NONE
    confidence: float = 0.0
    owed: float = 0.0
    settled: float = 0.0
    links: tuple[Link, ...] = ()
    action: ActionKind = ActionKind.OTHER
    is_deed: bool = True
    waits: bool = False
    condition: Span | None = None
    changes: tuple[Change, ...] = ()

    @property
    def order(self) -> tuple[int, int]:
        return self.turn, self.words.start


@dataclass(frozen=True, slots=True)
class Judgement:
    """The clauses of one conversation, in order."""

    clauses: tuple[Clause, ...]
    usage: Usage = field(default_factory=Usage)


@runtime_checkable
class Judge(Protocol):
    def judge(self, conversations: Sequence[Sequence[Utterance]]) -> list[Judgement]:
        """Return one judgement for each conversation, in order. Safe to call from several threads."""
