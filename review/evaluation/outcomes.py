"""What the workflow made of a conversation. Turns are named by position. No Django."""

from dataclasses import dataclass, field

from ledger.acts import Kind
from ledger.extraction.findings import Reading


@dataclass(frozen=True, slots=True)
class Recorded:
    """A commitment. `account` is the one that it has once the proposed repairs are accepted.

    One that `repeats` a debt is no row: it may have `passed_gate`, but has no task of its own.
    """

    kind: Kind
    statement: str
    account: str = ""
    passed_gate: bool = False
    has_task: bool = False
    closed_on: int | None = None
    repeats: bool = False


@dataclass(frozen=True, slots=True)
class Approved:
    statement: str
    account: str = ""
    passed_gate: bool = False


@dataclass(frozen=True, slots=True)
class Repaired:
    target: int
    old: str


@dataclass(frozen=True, slots=True)
class TurnOutcome:
    reading: Reading
    commitments: list[Recorded] = field(default_factory=list)
    approvals: list[Approved] = field(default_factory=list)
    repairs: list[Repaired] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Outcome:
    """`decisions` counts what a lead would be asked."""

    turns: list[TurnOutcome]
    decisions: int = 0
