"""All the labelled text, and the split that each conversation belongs to.

The written test conversations are the cases of `review.accuracy`, which training never reads.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path

from ledger.transcript import Span
from review.training import examples, public
from review.training.examples import Example, Label, Split, digest
from review.training.markup import STATING, Detail, Line, Mark, Script, Tag, read_scripts

WRITTEN = Path(__file__).parent / "corpus" / "conversations"
DEVELOPMENT = "dev-"
"""Whole batches whose names start so are kept back for choosing and calibrating."""
MINED = "mined-"
SENTENCES = examples.WRITTEN
TAGS = {Label.PROMISE: Tag.PROMISE, Label.INTENT: Tag.INTENT}

Splits = dict[Split, list[Script]]


def everything(data: Path) -> Splits:
    ours, theirs = written(), real(data)
    return {split: ours[split] + theirs[split] for split in Split}


def written() -> Splits:
    splits: Splits = {split: [] for split in Split}
    for path in sorted(WRITTEN.glob("*.txt")):
        splits[Split.DEV if path.name.startswith(DEVELOPMENT) else Split.TRAIN] += read_scripts(path)
    for example in examples.written():
        splits[example.split].append(alone(example))
    return splits


def real(data: Path) -> Splits:
    """A conversation that holds a held-out sentence or correction is held out with it."""
    scripts, splits = public.labelled(data), {split: list[Script]() for split in Split}
    # "Hello" is in conversations of every split, so only a turn that is said once marks one as held out.
    times_said = Counter(line.text for script in scripts for line in script.lines)
    held = {row["turn"]: Split(row["split"]) for row in examples.label_rows() if row["split"] != Split.TRAIN}
    corrections = {row["id"] for row in examples.rows(data / "repairs-public.jsonl")}
    for script in scripts:
        marked = {held.get(digest(line.text)) for line in script.lines if times_said[line.text] == 1}
        if script.name in corrections and is_held_out_correction(script.name):
            marked.add(Split.TEST)
        marked.add(_split_by_name(script))
        splits[next(split for split in reversed(Split) if split in marked)].append(script)
    for example in examples.real(data):
        splits[example.split].append(alone(example))
    return splits


def is_held_out_correction(name: str) -> bool:
    return sha256(name.encode()).digest()[0] % 3 == 0


def alone(example: Example) -> Script:
    marks = (Mark(TAGS[example.label], Span(0, len(example.text))),) if example.label in TAGS else ()
    return Script(example.source, "", "en", (Line("A", example.text, marks),), Detail.COMMITMENTS)


def statements(scripts: Iterable[Script]) -> Iterator[Script]:
    """Each statement on its own, as a person may type one, labelled with its kind of action alone."""
    for script in scripts:
        for turn, mark in script.marks(*STATING):
            if mark.words:
                text = mark.span.of(script.lines[turn].text)
                line = Line("A", text, (Mark(mark.tag, Span(0, len(text)), (), mark.words),))
                yield Script("statements", "", script.language, (line,), Detail.ACTION)


def _split_by_name(script: Script) -> Split:
    if script.source == "tickets":
        share = sha256(script.name.encode()).digest()[0] / 256
        return Split.TEST if share < 0.25 else Split.DEV if share < 0.4 else Split.TRAIN
    return Split.TEST if script.name.startswith(f"{script.source}.2-") else Split.TRAIN
