"""Reading the JSON Lines files that hold labelled cases."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ledger.extraction.findings import Utterance
from ledger.transcript import Role

CASES = Path(__file__).parent / "cases"
Row = dict[str, Any]


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def utterances(rows: Iterable[Row]) -> list[Utterance]:
    return [Utterance(row["text"], row["speaker"], Role(row["role"]), name=row["speaker"]) for row in rows]
