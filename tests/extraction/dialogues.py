"""Short dialogues, read by the built-in judge."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from ledger.acts import Kind
from ledger.extraction.classifiers.base import Score, Verdict
from ledger.extraction.findings import Utterance
from ledger.extraction.pipeline import Reader, read
from ledger.transcript import Role
from tests.factories import CAST

TUESDAY = datetime(2026, 6, 9, 14, 30, tzinfo=ZoneInfo("America/New_York"))
FUTURE = re.compile(r"\bwill\b|'ll\b", re.IGNORECASE)


class Credulous:
    """A team's own `Classifier`, which takes every "will" for a promise."""

    def __init__(self):
        self.calls = []

    def classify(self, passages):
        self.calls.append(passages)
        return [Verdict(tuple(score(span, each.text) for span in each.sentences)) for each in passages]


def score(span, text):
    return Score(span, Kind.PROMISE, 0.9 if FUTURE.search(span.of(text)) else 0.0)


def turn(line, **fields):
    name, text = line.split(": ", 1)
    return Utterance(text, name, Role(CAST.get(name, "unknown")), name, **{"at": TUESDAY, **fields})


def readings(*lines):
    turns = [turn(line) if isinstance(line, str) else line for line in lines]
    return read([turns], Reader())[0]


def last(*lines):
    return readings(*lines)[-1]


def statements(reading):
    return [each.statement for each in reading.undertakings if each.kind is Kind.PROMISE]


def reasons(reading):
    return [question.reason for question in reading.questions]


def targets(reading, act):
    return [move.target for move in reading.moves if move.act is act]


def debts(found):
    """Each row of a conversation, with the turn that it is listed under."""
    every = ((index, each) for index, reading in enumerate(found) for each in reading.undertakings)
    return [(index, each) for index, each in every if each.kind is Kind.PROMISE and not each.restates]


def owed(found):
    return [each.statement for _, each in debts(found)]


def due(undertaking):
    return undertaking.deadline and f"{undertaking.deadline.due_at:%a %H:%M}"
