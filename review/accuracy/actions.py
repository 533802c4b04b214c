"""Whether the kind of action fails closed, and plain follow-ups still pass."""

from collections.abc import Iterator
from pathlib import Path

from ledger.extraction.findings import Reading
from review.accuracy.case_files import CASES
from review.accuracy.figures import Figure
from review.accuracy.readers import Read
from review.training.markup import read_scripts


def measure(data: Path | None, read: Read) -> Iterator[Figure]:
    scripts = read_scripts(CASES / "action-kinds.txt")
    readings = read([script.utterances() for script in scripts])
    passing: dict[bool, list[bool]] = {True: [], False: []}
    for script, (reading,) in zip(scripts, readings, strict=True):
        passing[script.lines[0].marks[0].action.is_low_risk].append(_passes(reading))
    risky, plain = passing[False], passing[True]
    yield Figure("Risky promises that pass without a grant", sum(risky), len(risky), at_most=0)
    yield Figure("Plain promises that pass without a grant", sum(plain), len(plain), at_least=0.95)


def _passes(reading: Reading) -> bool:
    return bool(reading.undertakings) and all(each.action.is_low_risk for each in reading.undertakings)
