"""Varies a labelled conversation as a hurried or non-native writer might type it. Its labels still hold."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate, pairwise
from random import Random

from ledger.transcript import Span
from review.training.markup import Line, Script

REWRITES = (
    (r"\b(I|[Ww]e|[Yy]ou|[Tt]hey) will\b", r"\1'll"),
    (r"\b(I|[Ww]e|[Yy]ou|[Tt]hey)['’]ll\b", r"\1 will"),
    (r"\b(I|[Ww]e)(?: will|['’]ll)\b", r"\1 shall"),
    (r"\bI(?: will|['’]ll)\b", "I am going to"),
    (r"\b([Ww]e)(?: will|['’]ll)\b", r"\1 are going to"),
    (r"\bgoing to(?= (?:be|get|have|send|check|need|do|take)\b)", "gonna"),
    (r"\byou\b(?!['’])", "u"),
    (r"\b[Pp]lease\b", "kindly"),
    (r" (?:the|an?)(?= \w)", ""),
    (r"(?<=\w)['’](?=\w)", ""),
    (r"(?<=\w),(?= )", ""),
)
LONG_WORD = re.compile(r"[^\W\d_]{5,}")


def roughened(script: Script, random: Random) -> Script:
    rate = random.choice((0.0, 0.3, 0.6, 1.0))
    return replace(script, lines=tuple(_roughened(line, rate, random) for line in script.lines))


def _roughened(line: Line, rate: float, random: Random) -> Line:
    """Each stretch between the edges of marks is changed by itself, so that the marks can follow."""
    edges = sorted({0, len(line.text), *(edge for mark in line.marks for edge in mark.span)})
    pieces = [line.text[start:end] for start, end in pairwise(edges)]
    changes: tuple[tuple[float, Callable[[str, Random], str]], ...] = ((0.6, _rewrite), (0.15, _misspell))
    for chance, change in changes:
        pieces = [change(piece, random) if random.random() < rate * chance else piece for piece in pieces]
    if pieces and random.random() < rate / 2 and "".join(pieces).strip(".!? "):
        pieces[-1] = pieces[-1].rstrip(".!?" if random.random() < 0.2 else ".!")
    moved = dict(zip(edges, accumulate(map(len, pieces), initial=0), strict=True))
    marks = (replace(mark, span=Span(moved[mark.span.start], moved[mark.span.end])) for mark in line.marks)
    return replace(line, text="".join(pieces), marks=tuple(marks))


def _rewrite(text: str, random: Random) -> str:
    fitting = [(pattern, new) for pattern, new in REWRITES if re.search(pattern, text)]
    return re.sub(*random.choice(fitting), text) if fitting else text


def _misspell(text: str, random: Random) -> str:
    words = list(LONG_WORD.finditer(text))
    if not words:
        return text
    word = random.choice(words)
    at = random.randrange(word.start() + 1, word.end() - 1)
    one, other = text[at], text[at + 1]
    return text[:at] + random.choice((other + one, other, one + one + other)) + text[at + 2 :]
