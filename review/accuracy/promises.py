"""Promise precision and recall on the test split of real sentences, each read as a turn without context."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ledger.acts import Kind
from ledger.extraction.findings import Utterance
from ledger.transcript import Role
from review.accuracy.figures import Figure
from review.accuracy.readers import Read
from review.training.examples import Example, Label, Split, real


def measure(data: Path | None, read: Read) -> Iterator[Figure]:
    if data:
        yield from figures([example for example in real(data) if example.split is Split.TEST], read)


def figures(examples: Sequence[Example], read: Read) -> Iterator[Figure]:
    readings = [only for (only,) in read([[Utterance(each.text, "", Role.AGENT)] for each in examples])]
    found: dict[Label, list[bool]] = {label: [] for label in Label}
    studied: dict[Label, list[bool]] = {label: [] for label in Label}
    for example, reading in zip(examples, readings, strict=True):
        found[example.label].append(any(each.kind is Kind.PROMISE for each in reading.undertakings))
        studied[example.label].append(reading.classified)
    right, promises = sum(found[Label.PROMISE]), len(found[Label.PROMISE])
    yield Figure("Promise precision", right, sum(map(sum, found.values())), at_least=0.75)
    yield Figure("Promise recall", right, promises, at_least=0.71)
    yield Figure(
        "Intents taken for promises", sum(found[Label.INTENT]), len(found[Label.INTENT]), at_most=0.2
    )
    yield Figure("Promises kept by the pre-filter", sum(studied[Label.PROMISE]), promises, at_least=0.95)
    yield Figure(
        "Ordinary sentences passed by the pre-filter", sum(studied[Label.NONE]), len(studied[Label.NONE])
    )
