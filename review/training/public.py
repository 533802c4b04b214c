"""The public conversations, and our labels of them. Their text is never copied into the project."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from ledger.transcript import Span
from review.training.markup import Detail, Line, Mark, Script, mark_of

LABELS = Path(__file__).parent / "labels" / "conversations"
IRC_LINE = re.compile(r"\S+ (?P<day>\S+) \[(?P<time>[\d:]+)\] <(?P<nick>[^>]+)> (?P<text>.*\S)")
IRC_TURNS = 60
STRIPE_STAFF = [
    "karllekko",
    "w1zeman1p",
    "hmunoz",
    "timebox",
    "koopajah",
    "hpar",
    "turbotime",
    "wsw",
    "InternetJones",
    "paly",
    "mattwc",
]
LETTERS = {"agent": "A", "system": "A", "assistant": "B", "customer": "C", "user": "C", "tool": "T"}

Said = tuple[str, str, str, datetime | None]
"""A speaker's letter and name, the text, and its time."""


def labelled(data: Path) -> list[Script]:
    marks: defaultdict[tuple[str, int], list[Mark]] = defaultdict(list)
    for path in sorted(LABELS.glob("*.csv")):
        for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines()):
            span = Span(int(row["start"]), int(row["end"]))
            marks[row["conversation"], int(row["turn"])].append(mark_of(row["code"], span))

    def marked(script: Script) -> Script:
        lines = (replace(line, marks=tuple(marks[script.name, n])) for n, line in enumerate(script.lines))
        return replace(script, lines=tuple(lines))

    return list(map(marked, unlabelled(data)))


def unlabelled(data: Path) -> Iterator[Script]:
    yield from _native("tickets", data / "tickets.jsonl")
    yield from _native("dialogues", data / "dialogues.jsonl")
    yield from _agent_runs(data / "agent-runs.json")
    for path in sorted((data / "irc").glob("*.txt")):
        yield from _irc(path)


def _native(source: str, path: Path) -> Iterator[Script]:
    rows = map(json.loads, path.read_bytes().splitlines())
    for name, turns in groupby(rows, key=lambda row: row["conversation"]):
        yield _script(source, name, [_said(row) for row in turns])


def _said(row: dict[str, Any]) -> Said:
    letter = "N" if row.get("private") else LETTERS[row["role"]]
    return letter, row["speaker"], row["text"], datetime.fromisoformat(row["at"])


def _agent_runs(path: Path) -> Iterator[Script]:
    for number, run in enumerate(json.loads(path.read_bytes())):
        messages = (each for each in run["traj"] if each["role"] != "system" and each.get("content"))
        said = [(LETTERS[each["role"]], each["role"], each["content"], None) for each in messages]
        yield _script("agent-runs", f"run-{number}", list(said))


def _irc(path: Path) -> Iterator[Script]:
    """A stretch of a channel, cut into pieces. In a team's meeting everyone counts as one of us."""
    source = path.stem.split(".")[0]
    said: list[Said] = []
    for line in filter(None, map(IRC_LINE.match, path.read_text(encoding="utf-8").split("\n"))):
        letter = "C" if source == "stripe" and line["nick"] not in STRIPE_STAFF else "A"
        at = datetime.fromisoformat(f"{line['day']}T{line['time']}")
        said.append((letter, line["nick"], line["text"], at))
    for start in range(0, len(said), IRC_TURNS):
        yield _script(source, f"{path.stem}-{start // IRC_TURNS}", said[start : start + IRC_TURNS])


def _script(source: str, name: str, said: list[Said]) -> Script:
    people = list(dict.fromkeys(person for _, person, _, _ in said))
    times = [at for _, _, _, at in said]
    pauses = [0, *(max(0, (b - a).total_seconds()) if a and b else 0 for a, b in pairwise(times))]
    lines = (
        Line(f"{letter}{people.index(person)}", text, pause=pause)
        for (letter, person, text, _), pause in zip(said, pauses, strict=True)
    )
    return Script(source, name, "en", tuple(lines), Detail.DEBTS)
