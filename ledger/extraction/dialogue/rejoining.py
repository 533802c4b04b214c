"""Rejoins a sentence that a call transcript splits around the other side's "mm-hm"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ledger.extraction.findings import Place, Utterance
from ledger.extraction.sentences import sentences
from ledger.extraction.statements import ANY_FUTURE, OUR_FUTURE, spoken
from ledger.matching.wording import phrases
from ledger.transcript import Form, Role, Span

LOOKAHEAD = 8
"""How many turns later a sentence may still go on. A new turn can change how this many are read."""

LONGEST_INTERJECTION = 40

LISTENING = phrases(r"""
    (?:(?:m+[- ]?h+m+ | m+ | h+m+ | uh[- ]?huh | ah?a? | oh | yeah | yea | yep | yup | yes | aye | ok(?:ay)?
    | right
    | alright | all right | sure | i see | go on | got it | good | great | lovely | fine | uh | um | sorry
    | \[[a-z ]+\] | \([a-z ]+\))(?!\w)\W*)+
""")
HANGING = phrases(r"""
    (?:\b(?:the|an?|to|of|and|or|by|on|in|at|for|with|from|will|shall|be|is|your|our|my|i|we|gonna|ill|uh|um
    |erm?|just
    |(?:send|give|get|email|post|text|book) you) | 'll | [,–—…-] | \.\.\.)$
""")
NEW_SENTENCE = phrases(r"""
    (?:(?:and|so|but|also|oh|ok|okay|right|well|now|then|great),? )*
    (?:(?:i|we|it|that|there|they)(?:'\w+| (?:am|is|are|was|will|can|have|just)) | ill | im | ive | thats
    | is (?:there|that)
    | anything | (?:can|could|do|did|would|are|have|shall) (?:you|i) | what | thanks? | bye | sorry | have a
    | no problem)\b
""")
PARTICLES = (" in", " on", " for", " with", " you", " to")
"""Words that may end a sentence as well as leave one hanging."""
GOES_ON = phrases(r"(?:\.\.\.|[…–—-]) | (?:by|before|within|to|with|for|out|over|first thing)\b")


@dataclass(frozen=True, slots=True)
class Speech:
    """A turn's own sentences. Where the last goes on in later turns, `text` has those words appended.

    `continued` is the first place where it goes on, and `listening` marks the "mm-hm" in between.
    """

    text: str
    sentences: tuple[Span, ...]
    continued: Place | None = None
    listening: bool = False


def rejoin(turns: Sequence[Utterance]) -> list[Speech]:
    speeches = [_speech(turn) for turn in turns]
    for head in range(len(turns)):
        last = head
        while (tail := _resumption(turns, speeches, head, last)) is not None:
            _join(speeches, head, tail)
            for between in range(last + 1, tail):
                speeches[between] = replace(speeches[between], listening=True)
            if speeches[tail].sentences:
                break
            last = tail
    return speeches


def _speech(turn: Utterance) -> Speech:
    is_message = turn.form is Form.MESSAGE and turn.role is not Role.TOOL
    return Speech(turn.text, tuple(sentences(turn.text, turn.quoted)) if is_message else ())


def _resumption(turns: Sequence[Utterance], speeches: list[Speech], head: int, last: int) -> int | None:
    """The turn after `last` in which the final sentence of `head` goes on."""
    speech = speeches[head]
    if not speech.sentences or speech.listening or speech.text[speech.sentences[-1].end :].strip():
        return None
    for tail in range(last + 1, min(last + 4, head + LOOKAHEAD + 1, len(turns))):
        if not speeches[tail].sentences:
            return None
        if turns[tail].speaker == turns[head].speaker:
            between = [turn.text.strip() for turn in turns[last + 1 : tail]]
            resumed = speeches[tail].sentences[0].of(turns[tail].text)
            return tail if _goes_on(speech.sentences[-1].of(speech.text), between, resumed) else None
        if len(turns[tail].text) > LONGEST_INTERJECTION:
            return None
    return None


def _goes_on(begun: str, between: list[str], resumed: str) -> bool:
    # Only a promise is worth the risk of joining what was meant apart.
    if not (OUR_FUTURE.search(begun) or ANY_FUTURE.search(begun) or ANY_FUTURE.match(resumed)):
        return False
    only_listening = bool(between) and all(LISTENING.fullmatch(text) for text in between)
    if HANGING.search(begun[-20:]):
        restarts = only_listening and not begun.endswith(PARTICLES)
        return restarts or not (NEW_SENTENCE.match(resumed) or (resumed[0].isupper() and not only_listening))
    if not only_listening or NEW_SENTENCE.match(spoken(resumed)) or begun.endswith("?"):
        return False
    return not begun.endswith((".", "!")) or resumed[0].islower() or bool(GOES_ON.match(resumed))


def _join(speeches: list[Speech], head: int, tail: int) -> None:
    begun, resumed = speeches[head], speeches[tail]
    *whole, broken = begun.sentences
    # The marks of the break are blanked, not removed, so that spans still point into the turn.
    stem = begun.text[: broken.end].rstrip(".…–—- ").ljust(broken.end)
    text = f"{stem} {resumed.sentences[0].of(resumed.text).lstrip('.…–—- ')}"
    continued = begun.continued or Place(tail, resumed.sentences[0])
    speeches[head] = Speech(text, (*whole, Span(broken.start, len(text))), continued)
    speeches[tail] = replace(resumed, sentences=resumed.sentences[1:])
