"""How often corrections are placed on the right turn."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ledger.extraction.findings import Reading
from review.accuracy.case_files import CASES, Row, read_rows, utterances
from review.accuracy.figures import Figure
from review.accuracy.readers import Read
from review.training.material import is_held_out_correction


def measure(data: Path | None, read: Read) -> Iterator[Figure]:
    if data:
        public = read_rows(data / "repairs-public.jsonl")
        yield from real([case for case in public if is_held_out_correction(case["id"])], read)
    cases = read_rows(CASES / "repairs-held-out.jsonl")
    right = sum(map(_is_wholly_right, cases, read([utterances(case["turns"]) for case in cases])))
    yield Figure("Written repair conversations wholly right", right, len(cases), at_least=0.75)


def real(cases: Sequence[Row], read: Read) -> Iterator[Figure]:
    """Only the last turn of a case is labelled. A question counts as a miss, and as no proposal."""
    right = wrong = 0
    for case, readings in zip(cases, read([utterances(case["turns"]) for case in cases]), strict=True):
        targets = {case["turns"][each.target.turn]["id"] for each in readings[-1].corrections}
        expected = {case["repair"]["target_turn"]} if case["repair"] else set()
        right += len(targets & expected)
        wrong += len(targets - expected)
    corrections = sum(bool(case["repair"]) for case in cases)
    yield Figure("Real corrections on the right turn", right, corrections, at_least=0.64)
    yield Figure("Proposed repairs on a wrong turn", wrong, right + wrong, at_most=0.3)


def _is_wholly_right(case: Row, readings: Sequence[Reading]) -> bool:
    """Every repair with its turn, target, old and new value; nothing more; and a question only where due."""
    ids = [row["id"] for row in case["turns"]]
    repairs = [
        {"turn": turn, "target_turn": ids[each.target.turn], "old": each.old, "new": each.new}
        for turn, reading in zip(ids, readings, strict=True)
        for each in reading.corrections
    ]
    asked = [
        turn for turn, reading in zip(ids, readings, strict=True) for each in reading.questions if each.new
    ]
    return (repairs, asked) == (case["repairs"], case.get("repair_questions", []))
