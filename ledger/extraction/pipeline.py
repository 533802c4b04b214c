"""Conversations in, a reading of every turn out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ledger.acts import Act
from ledger.extraction import prefilter
from ledger.extraction.classifiers.base import Classifier, Passage, Verdict
from ledger.extraction.dialogue import addressees
from ledger.extraction.dialogue.acknowledgements import acknowledge
from ledger.extraction.dialogue.drafts import find_drafts
from ledger.extraction.dialogue.moves import sentence_moves
from ledger.extraction.dialogue.rejoining import Speech, rejoin
from ledger.extraction.dialogue.replies import Reply, reply_of
from ledger.extraction.dialogue.thread import Thread
from ledger.extraction.dialogue.undertakings import missing_target, remember, undertaking_of
from ledger.extraction.findings import Calendar, Correction, Move, Question, Reading, Undertaking, Utterance
from ledger.extraction.repairs import find_repairs
from ledger.matching.subjects import subject_words
from ledger.transcript import Form, Role

UNCLASSIFIED = Verdict(())


@dataclass(frozen=True, slots=True)
class Reader:
    classifier: Classifier
    floor: float = 0.5
    calendar: Calendar = field(default_factory=Calendar)


def read(conversations: Sequence[Sequence[Utterance]], reader: Reader) -> list[list[Reading]]:
    """Return one reading for each turn. The classifier is called once, for the whole batch."""
    speeches = [rejoin(turns) for turns in conversations]
    passages = [list(_passages(*pair)) for pair in zip(conversations, speeches, strict=True)]
    verdicts = iter(reader.classifier.classify([each for row in passages for each in row if each.sentences]))
    return [
        list(
            _readings(
                turns, said, [next(verdicts) if each.sentences else UNCLASSIFIED for each in row], reader
            )
        )
        for turns, said, row in zip(conversations, speeches, passages, strict=True)
    ]


def _passages(turns: Sequence[Utterance], speeches: list[Speech]) -> Iterator[Passage]:
    previous = ""
    for turn, speech in zip(turns, speeches, strict=True):
        passing = tuple(span for span in speech.sentences if prefilter.passes(span.of(speech.text)))
        yield Passage(speech.text, passing, previous)
        if turn.form is Form.MESSAGE and turn.role is not Role.TOOL:
            previous = turn.text


def _readings(
    turns: Sequence[Utterance], speeches: list[Speech], verdicts: list[Verdict], reader: Reader
) -> Iterator[Reading]:
    thread = Thread(turns, internal=addressees.is_internal(turns))
    names = subject_words(" ".join({turn.name for turn in turns}))
    for index, (speech, verdict) in enumerate(zip(speeches, verdicts, strict=True)):
        thread.move_to(index)
        heard = turns[index - 1].text if index else ""
        reply = None if speech.listening else reply_of(speech, names, heard)
        yield _reading(speech, verdict, reply, thread, reader)


def _reading(
    speech: Speech, verdict: Verdict, reply: Reply | None, thread: Thread, reader: Reader
) -> Reading:
    undertakings, questions = _undertakings(speech, verdict, reply, thread, reader)
    answers = acknowledge(reply, thread) if reply else []
    repairs = find_repairs(thread.turns, thread.index) if speech.sentences else []
    remember(undertakings, thread)
    moves = [
        *(each for each in answers if isinstance(each, Move)),
        *(Move(Act.COMMITMENT, each.span, each.statement, each.drawn_from) for each in undertakings),
        *(_repair_move(each) for each in repairs),
    ]
    moves += sentence_moves(speech, moves, thread)
    # A turn that goes on to promise something has said what its yes meant.
    doubts = [] if undertakings else [*answers, *addressees.doubtful_approval(moves, thread)]
    confidences = [each.confidence for each in verdict.scores] + [each.confidence for each in undertakings]
    return Reading(
        classified=verdict is not UNCLASSIFIED or bool(undertakings),
        score=max(confidences, default=0.0),
        moves=tuple(sorted(moves, key=lambda move: move.span)),
        undertakings=tuple(undertakings),
        questions=tuple(each for each in (*questions, *doubts, *repairs) if isinstance(each, Question)),
        corrections=tuple(each for each in repairs if isinstance(each, Correction)),
        usage=verdict.usage,
    )


def _undertakings(
    speech: Speech, verdict: Verdict, reply: Reply | None, thread: Thread, reader: Reader
) -> tuple[list[Undertaking], list[Question]]:
    if thread.internal:
        return [], []
    undertakings, questions = [], []
    for draft in find_drafts(speech, verdict.scores, reply, thread, reader.floor):
        found = undertaking_of(draft, speech, thread, reader.calendar)
        undertaking, doubts = addressees.address(found, thread)
        undertakings.append(undertaking)
        questions += doubts + missing_target(undertaking, draft, thread)
    return undertakings, questions


def _repair_move(repair: Correction | Question) -> Move:
    return Move(Act.REPAIR, repair.span, answers=repair.target if isinstance(repair, Correction) else None)
