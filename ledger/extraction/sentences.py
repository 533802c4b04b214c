"""Splits a turn into sentences, as people type them in chat, mail and markdown."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ledger.transcript import Span

LONGEST = 320
"""Characters. A longer run-on is cut, so that the classifier reads all of it."""

WRAPPED_WIDTH = 55
"""A line at least this long may have been broken by a mail program rather than by its writer."""

LINE = re.compile(r"[^\n\r\u2028\u2029]+")
BULLET = re.compile(r"\s*+(?:[-*+•‣◦–]|\d{1,2}[.)]|#{1,6})\s++(?:\[[ xX]\]\s++)?")
STOP = re.compile(r"""(?P<marks>[.!?…]++)["'”’)\]*_]*+(?P<gap>\s*+)""")
LAST_WORD = re.compile(r"[\w.]*\Z")
GLUED_OPENING = re.compile(r"(?:I|We|Please|Thanks?|The|Our|You|Your|It|Let|Will|Once)[ '’]")
NEXT_WORD = re.compile(r"\w{1,20}")
CLAUSE_BREAKS = (
    re.compile(r"[;:]\s|\s[-–—]\s|\s(?=(?:and|but|so) (?:i|we)\b)", re.IGNORECASE),
    re.compile(r",\s|\s(?=(?:i|we)\b)", re.IGNORECASE),
    re.compile(r"\s"),
)

NEVER_FINAL = re.compile(r"mrs?|ms|mx|drs?|prof|st|mt|e\.g|i\.e|eg|ie|vs|cf|approx|attn|incl|pls|plz")
SOMETIMES_FINAL = re.compile(
    r"(?:\d*[ap]|u|d)\.[mskc]|etc|inc|ltd|corp|co|jr|sr|dept|appt|acct|ave|apt|hrs?|mins?"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu|thurs?|fri|sat|sun"
)
BEFORE_A_NUMBER = re.compile(r"nos?|nr|ref|ext|tel|fig|vol|ver|rev|sec|pp?")
PART_OF_A_TIME = re.compile(
    r"[A-Z]{1,3}T|UTC|Eastern|Central|Mountain|Pacific|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"
)
LEFT_HANGING = re.compile(
    r"(?:,|\b(?:the|an?|to|of|and|or|by|on|in|at|for|with|will|be|your|our|I|we))\Z", re.IGNORECASE
)


def sentences(text: str, skip: Sequence[Span] = ()) -> list[Span]:
    """Return the trimmed spans of the sentences that lie outside `skip`, in order."""
    pieces = (
        trimmed(text, piece)
        for stretch in _outside(skip, len(text))
        for paragraph in _paragraphs(text, stretch)
        for sentence in _split_at_stops(text, paragraph)
        for piece in _cut_to_length(text, sentence)
    )
    return [piece for piece in pieces if piece.start < piece.end]


def list_items(text: str, heading: Span, among: Sequence[Span]) -> list[Span]:
    """The first sentence of each item in the list that `heading` introduces with a colon."""
    if not heading.of(text).rstrip("*").endswith(":"):
        return []
    items: list[Span] = []
    for previous, sentence in pairwise(span for span in among if span >= heading):
        _, is_new_line, opening = text[previous.end : sentence.start].rpartition("\n")
        if is_new_line and BULLET.fullmatch(opening) and "#" not in opening:
            items.append(sentence)
        elif is_new_line or not items:
            break
    return items


def _outside(skip: Sequence[Span], length: int) -> Iterator[Span]:
    start = 0
    for span in sorted(skip):
        if start < span.start:
            yield Span(start, min(span.start, length))
        start = max(start, span.end)
    if start < length:
        yield Span(start, length)


def _paragraphs(text: str, stretch: Span) -> Iterator[Span]:
    """Yield each line without its bullet, joined to the lines that it was wrapped onto."""
    lines = [Span(*line.span()) for line in LINE.finditer(text, *stretch) if not line[0].isspace()]
    if not lines:
        return
    first = lines[0]
    for line, following in pairwise(lines):
        if not _wraps(text, line, following):
            yield _without_bullet(text, Span(first.start, line.end))
            first = following
    yield _without_bullet(text, Span(first.start, lines[-1].end))


def _wraps(text: str, line: Span, following: Span) -> bool:
    if text[line.end : following.start] not in ("\n", "\r\n") or BULLET.match(text, *following):
        return False
    before, after = line.of(text).rstrip(), following.of(text).lstrip()
    if len(before) < WRAPPED_WIDTH:
        return after[0].islower() and bool(LEFT_HANGING.search(before))
    if before.endswith(":"):
        return False
    return after[0].islower() or after[0].isdigit() or bool(LEFT_HANGING.search(before[-8:]))


def _without_bullet(text: str, span: Span) -> Span:
    bullet = BULLET.match(text, *span)
    return Span(bullet.end(), span.end) if bullet else span


def _split_at_stops(text: str, paragraph: Span) -> Iterator[Span]:
    start = paragraph.start
    for stop in STOP.finditer(text, *paragraph):
        if stop.start() > start and _ends_sentence(text, stop):
            yield Span(start, stop.end())
            start = stop.end()
    yield Span(start, paragraph.end)


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    before = LAST_WORD.search(text, max(0, stop.start() - 12), stop.start())
    after = NEXT_WORD.match(text, stop.end())
    word, following = before[0] if before else "", after[0] if after else ""
    if not stop["gap"]:
        return len(word) > 1 and bool(GLUED_OPENING.match(text, stop.end()))
    if stop["marks"] == ".":
        return not _is_abbreviation(word, following)
    is_pause = stop["marks"][-1] in ".…" or stop.end("marks") < stop.start("gap")
    return not (is_pause and following.islower())


def _is_abbreviation(word: str, following: str) -> bool:
    if NEVER_FINAL.fullmatch(word.lower()):
        return True
    if BEFORE_A_NUMBER.fullmatch(word.lower()):
        return any(character.isdigit() for character in following)
    if following in ("I", "i", "we") or GLUED_OPENING.match(following + " "):
        return False
    if SOMETIMES_FINAL.fullmatch(word.lower()):
        return not following[:1].isupper() or bool(PART_OF_A_TIME.fullmatch(following))
    return len(word) == 1 and word.isupper() and word != "I"


def _cut_to_length(text: str, sentence: Span) -> Iterator[Span]:
    start, end = trimmed(text, sentence)
    while end - start > LONGEST:
        cut = _best_cut(text, Span(start + LONGEST // 3, start + LONGEST))
        yield Span(start, cut)
        start = cut
    yield Span(start, end)


def _best_cut(text: str, window: Span) -> int:
    for pattern in CLAUSE_BREAKS:
        if breaks := list(pattern.finditer(text, *window)):
            return breaks[-1].end()
    return window.end


def trimmed(text: str, span: Span) -> Span:
    words = span.of(text)
    start = span.end - len(words.lstrip())
    return Span(start, start + len(words.strip()))
