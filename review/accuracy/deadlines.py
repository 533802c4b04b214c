"""How often a deadline is read right, and how often one is invented."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from dateparser.search import search_dates

from ledger.acts import Precision
from ledger.extraction.deadlines import find_deadline
from ledger.extraction.languages import name_of
from review.accuracy.case_files import CASES, read_rows
from review.accuracy.figures import Figure

LANGUAGE_BOUNDS = {"de": 0.9, "fr": 0.95, "es": 0.95, "nl": 0.95, "pt": 0.9}


@dataclass(frozen=True, slots=True)
class Case:
    """`due` is a local date, with its clock time if one was stated, or "" where there is no deadline."""

    text: str
    said_at: datetime
    due: str
    kind: str
    language: str | None = None

    def read(self) -> str:
        deadline = find_deadline(self.text, self.said_at, language=self.language)
        if deadline is None or deadline.due_at is None:
            return ""
        return deadline.due_at.strftime(
            "%Y-%m-%d %H:%M" if deadline.precision is Precision.TIME else "%Y-%m-%d"
        )

    def search(self) -> str:
        """The baseline: the last date that dateparser finds, with a clock time only where one is due."""
        base = self.said_at.replace(tzinfo=None)
        settings = {"RELATIVE_BASE": base, "PREFER_DATES_FROM": "future"}
        found = search_dates(self.text, [self.language or "en"], settings)
        return found[-1][1].strftime("%Y-%m-%d %H:%M" if " " in self.due else "%Y-%m-%d") if found else ""


def load(path: Path) -> list[Case]:
    return [
        Case(
            text=row["text"],
            said_at=datetime.fromisoformat(row["said_at"]).replace(tzinfo=ZoneInfo(row.get("zone", "UTC"))),
            due=" ".join(filter(None, (row["due_date"], row["due_time"]))),
            kind=row["kind"],
            language=row.get("language"),
        )
        for row in read_rows(path)
    ]


def measure(data: Path | None) -> Iterator[Figure]:
    held_out = load(CASES / "deadlines-held-out.jsonl")
    for kind, name, at_least in (("business", "business phrasing", 0.95), ("general", "general dates", 0.92)):
        cases = [case for case in held_out if case.kind == kind]
        yield _right(f"Deadlines right, {name} (held out)", cases, Case.read, at_least)
        yield _right(f"Deadlines right, {name} (held out), dateparser baseline", cases, Case.search)
    undated = [case for case in held_out if case.kind == "none"]
    name = "Deadlines invented where there is none (held out)"
    yield Figure(name, sum(bool(case.read()) for case in undated), len(undated), at_most=0.03)
    yield Figure(f"{name}, dateparser baseline", sum(bool(case.search()) for case in undated), len(undated))
    yield _right("Deadlines right (tuned on)", load(CASES / "deadlines-tuned.jsonl"), Case.read, 0.98)
    if data:
        yield _right("Deadlines right (development data)", load(data / "deadlines.jsonl"), Case.read, 0.96)
    yield from _other_languages()


def _other_languages() -> Iterator[Figure]:
    held_out = load(CASES / "deadlines-languages-held-out.jsonl")
    for code, at_least in LANGUAGE_BOUNDS.items():
        cases = [case for case in held_out if case.language == code]
        yield _right(f"Deadlines right, {name_of(code)} (held out)", cases, Case.read, at_least)
    name = "Deadlines right, these five languages"
    untold = [replace(case, language=None) for case in held_out]
    yield _right(f"{name}, not told which (held out)", untold, Case.read, 0.94)
    yield _right(f"{name} (held out), dateparser baseline", held_out, Case.search)
    yield _right(f"{name} (tuned on)", load(CASES / "deadlines-languages-tuned.jsonl"), Case.read, 0.98)


def _right(name: str, cases: list[Case], read: Callable[[Case], str], at_least: float = 0.0) -> Figure:
    return Figure(name, sum(read(case) == case.due for case in cases), len(cases), at_least=at_least)
