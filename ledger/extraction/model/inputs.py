"""A conversation as the numbers that the model takes. Training uses the same functions."""

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ledger.extraction.findings import Place, Utterance
from ledger.extraction.runtime import token_ids
from ledger.extraction.sentences import sentences
from ledger.transcript import Form, Role, Span

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

MOST_TOKENS = 96
MOST_TOKENS_A_WORD = 8
OF_A_TOOL_RESULT = 80
"""Characters: enough to show what was done, and whether it failed."""

FIRST, LAST, UNKNOWN = 0, 2, 3
WORD = re.compile(r"\S+")
DIGITS = re.compile(r"\d")
TERM = re.compile(r"\w+")
PLAIN_LETTERS = str.maketrans("’‘`´", "''''", "*")

SIDES = {Role.AGENT: 0, Role.ASSISTANT: 0, Role.CUSTOMER: 1, Role.TOOL: 2, Role.UNKNOWN: 3}
PAUSES = (600, 3600, 8 * 3600)
"""Seconds. The steps are these, an unknown pause, and none because the conversation starts or ends there."""
DISTANCES = (-8, -4, -2, -1, 0, 1, 2, 3, 5, 9)
TRAIT_SIZES = (4, len(PAUSES) + 3, len(PAUSES) + 3, 2, 2, 2)
RELATIONS = 4 * (len(DISTANCES) + 3)


@dataclass(frozen=True, slots=True)
class Tokens:
    """`words` are spans of the text, and `starts` the index of each word's first token."""

    ids: tuple[int, ...]
    words: tuple[Span, ...]
    starts: tuple[int, ...]

    def by_word(self, values: Floats) -> Floats:
        """The mean of each word's rows."""
        sums = np.add.reduceat(values[:-1], self.starts)
        counts = np.diff([*self.starts, len(self.ids) - 1])[:, None]
        return np.asarray(sums / counts, np.float32)


class Splitter:
    """Case and digits are left out: they vary by writer and by order, and say nothing of what is owed."""

    def __init__(self, tokenizer: Any) -> None:
        self._ids = lru_cache(50_000)(lambda word: token_ids(tokenizer, word)[1:-1][:MOST_TOKENS_A_WORD])

    def split(self, text: str) -> Tokens:
        ids, words, starts = [FIRST], [], []
        for word in islice(WORD.finditer(text), MOST_TOKENS):
            own = self._ids(DIGITS.sub("0", word[0].lower().translate(PLAIN_LETTERS))) or [UNKNOWN]
            if len(ids) + len(own) >= MOST_TOKENS:
                break
            words.append(Span(*word.span()))
            starts.append(len(ids))
            ids += own
        return Tokens((*ids, LAST), tuple(words), tuple(starts))


def places_in(turns: Sequence[Utterance]) -> list[Place]:
    """Each sentence that was said to the other side, and the start of each tool result."""
    return [Place(index, span) for index, turn in enumerate(turns) for span in _spans(turn)]


def _spans(turn: Utterance) -> list[Span]:
    if turn.is_said:
        return sentences(turn.text, turn.quoted)
    is_result = turn.form is Form.TOOL_RESULT or (turn.role is Role.TOOL and turn.form is Form.MESSAGE)
    start = turn.text[:OF_A_TOOL_RESULT]
    return [Span(0, len(start))] if is_result and start.strip() else []


@dataclass(frozen=True, slots=True)
class Layout:
    """Who said each clause, and when. A clause's `rank` counts only the turns that have clauses."""

    traits: Integers
    ranks: Integers
    speakers: Integers
    sittings: Integers

    @classmethod
    def of(cls, turns: Sequence[Utterance], turn_of_clause: Sequence[int]) -> "Layout":
        used, ranks = np.unique(turn_of_clause, return_inverse=True)
        said = [turns[index] for index in used]
        edge = len(PAUSES) + 2
        pauses = np.array([edge, *map(_pause, said, said[1:]), edge])
        speakers = np.unique([turn.speaker for turn in said], return_inverse=True)[1]
        sides = np.array([SIDES[Role.TOOL if turn.form is Form.TOOL_RESULT else turn.role] for turn in said])
        columns = (
            sides[ranks],
            pauses[ranks],
            pauses[ranks + 1],
            (np.diff(speakers, prepend=-1) == 0)[ranks],
            np.diff(ranks, prepend=-1) > 0,
            np.diff(ranks, append=len(said)) > 0,
        )
        traits = np.stack(columns, axis=1) + list(accumulate(TRAIT_SIZES[:-1], initial=0))
        sittings = np.cumsum((pauses > 0) & (pauses <= len(PAUSES)), dtype=np.int64)
        return cls(traits.astype(np.int64), ranks, speakers[ranks], sittings[ranks])

    def relations(self, window: slice = slice(None)) -> Integers:
        """For each pair of clauses: how far apart, whether by one speaker, and whether across a pause."""
        ranks, speakers, sittings = self.ranks[window], self.speakers[window], self.sittings[window]
        order = np.arange(len(ranks))
        apart = ranks - ranks[:, None]
        steps = np.digitize(apart, DISTANCES)
        steps[(apart == 0) & (order < order[:, None])] = len(DISTANCES) + 1
        steps[(apart == 0) & (order > order[:, None])] = len(DISTANCES) + 2
        kinds: Integers = 4 * steps + 2 * (speakers == speakers[:, None]) + (sittings != sittings[:, None])
        return kinds.astype(np.int64)


def _pause(before: Utterance, after: Utterance) -> int:
    if before.at is None or after.at is None:
        return len(PAUSES) + 1
    return bisect(PAUSES, after.at.timestamp() - before.at.timestamp())


def overlaps(texts: Sequence[str]) -> Floats:
    """How alike each pair of texts is in its exact words and numbers. Rare ones count for more."""
    terms = [{term if term.isdigit() else term[:6] for term in TERM.findall(each.lower())} for each in texts]
    columns = {term: column for column, term in enumerate(sorted(set().union(*terms)))}
    held = np.zeros((len(texts), len(columns)), np.float32)
    for row, own in enumerate(terms):
        held[row, [columns[term] for term in own]] = 1
    held /= np.sqrt(held.sum(axis=0))
    held /= np.maximum(np.linalg.norm(held, axis=1, keepdims=True), 1e-6)
    return held @ held.T
