"""How many conversations are read wholly right."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ledger.acts import Act, Kind, Reason
from ledger.extraction.findings import Reading, Utterance
from review.accuracy.case_files import CASES, Row, read_rows, utterances
from review.accuracy.figures import Figure
from review.accuracy.readers import Read


@dataclass(frozen=True, slots=True)
class Outcome:
    """The turns that promise, those that raise a clarification, and each (repairing, repaired) pair."""

    promises: frozenset[int]
    clarifications: frozenset[int] = frozenset()
    repairs: frozenset[tuple[int, int]] = frozenset()


@dataclass(frozen=True, slots=True)
class Case:
    """`details` are what else must be read in a turn, in the words of `details_of`."""

    name: str
    turns: tuple[Utterance, ...]
    expected: Outcome
    details: frozenset[tuple[int, str]]

    def is_read_right(self, readings: Sequence[Reading]) -> bool:
        detailed = all(detail in details_of(readings[turn]) for turn, detail in self.details)
        found = outcome(readings)
        # A turn that only says a debt again is no row, so it may be there or not.
        rows = {turn for turn in found.promises if not all(u.restates for u in readings[turn].undertakings)}
        is_listed = rows <= self.expected.promises <= found.promises
        return detailed and is_listed and replace(found, promises=self.expected.promises) == self.expected


def measure(data: Path | None, read: Read) -> Iterator[Figure]:
    yield _wholly_right("written", load(CASES / "conversations-held-out.jsonl"), read, 0.83)
    yield _wholly_right("with their acts (tuned on)", load(CASES / "conversations-tuned.jsonl"), read, 0.85)
    if data:
        yield _wholly_right("development data", load(data / "conversations.jsonl"), read, 0.85)


def load(path: Path) -> list[Case]:
    return [_case(row) for row in read_rows(path)]


def outcome(readings: Sequence[Reading]) -> Outcome:
    """The cases count an unknown speaker's promise as found, so the question of who spoke is a detail."""
    turns = list(enumerate(readings))
    asked = ((index, each.reason) for index, reading in turns for each in reading.questions)
    return Outcome(
        frozenset(index for index, reading in turns if _promised(reading)),
        frozenset(index for index, reason in asked if reason is not Reason.SPEAKER_UNKNOWN),
        frozenset((index, each.target.turn) for index, reading in turns for each in reading.corrections),
    )


def details_of(reading: Reading) -> Iterator[str]:
    yield from (move.act for move in reading.moves if move.act in (Act.APPROVAL, Act.REQUEST))
    yield from ("claim" for move in reading.moves if move.claims_done)
    yield from ("restatement" for each in reading.undertakings if each.restates)
    yield from (question.reason for question in reading.questions)
    statements = _promised(reading)
    yield from (f"about {word}" for each in statements for word in re.findall(r"\w+", each.lower()))
    if len(statements) == 2:
        yield "two-promises"


def _promised(reading: Reading) -> list[str]:
    return [each.statement for each in reading.undertakings if each.kind is Kind.PROMISE]


def _wholly_right(name: str, cases: list[Case], read: Read, at_least: float) -> Figure:
    right = sum(map(Case.is_read_right, cases, read([case.turns for case in cases])))
    return Figure(f"Conversations wholly right, {name}", right, len(cases), at_least)


def _case(row: Row) -> Case:
    index = {turn["id"]: position for position, turn in enumerate(row["turns"])}
    expected = Outcome(
        frozenset(index[turn] for turn in row["promises"]),
        frozenset(index[turn] for turn in row["clarifications"]),
        frozenset((index[repair["turn"]], index[repair["target_turn"]]) for repair in row["repairs"]),
    )
    details = frozenset((index[turn], detail) for turn, detail in row.get("details", ()))
    return Case(row["id"], tuple(utterances(row["turns"])), expected, details)
