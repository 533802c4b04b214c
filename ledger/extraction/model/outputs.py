"""The columns of the model's outputs, and how words are picked by their scores."""

from enum import IntEnum

import numpy as np

from ledger.extraction.model.inputs import Floats, Tokens
from ledger.transcript import Span

EDGE_MARKS = ' \t\n.,;:!?¿¡…"“”„«»*()[]'
KEY_WIDTH = 64
KEY_WEIGHT = 10.0


class Fate(IntEnum):
    """What became of a clause's action when the exchange ended. Nobody waits for a routine one."""

    ROUTINE = 0
    OWED = 1
    SETTLED = 2


class Flag(IntEnum):
    DEED = 0
    WAITS = 1
    CORRECTS = 2


class Tag(IntEnum):
    """Log-odds for a word. `SEVERAL` is the sentence's, and says that it states more than one deed."""

    STATES = 0
    OPENS = 1
    CONDITION = 2
    NEW = 3
    WAS = 4
    SEVERAL = 5


class Pair(IntEnum):
    SAME_ACTION = 0
    CORRECTED = 1


def runs(scores: Floats, opens: Floats | None = None) -> list[range]:
    """The stretches of words that score above zero, cut where a new one `opens`."""
    found: list[range] = []
    for word in map(int, np.flatnonzero(scores > 0)):
        if found and found[-1].stop == word and not (opens is not None and opens[word] > 0):
            found[-1] = range(found[-1].start, word + 1)
        else:
            found.append(range(word, word + 1))
    return found


def best_run(scores: Floats) -> range:
    """The one stretch whose scores add up to the most."""
    sums = np.concatenate([[0], np.cumsum(scores)])
    stop = int(np.argmax(sums[1:] - np.minimum.accumulate(sums[:-1]))) + 1
    return range(int(np.argmin(sums[:stop])), stop)


def span_of(words: range, tokens: Tokens, sentence: Span, text: str) -> Span:
    """The words as a span of the turn, less the punctuation around them."""
    start = sentence.start + tokens.words[words.start].start
    end = sentence.start + tokens.words[words.stop - 1].end
    bare = text[start:end].strip(EDGE_MARKS)
    if not bare:
        return Span(start, end)
    start = text.index(bare, start)
    end = start + len(bare)
    return Span(start, end + (bare.count("(") > bare.count(")") and text[end : end + 1] == ")"))


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: Floats = powers / powers.sum(axis=-1, keepdims=True)
    return shares


def sigmoid(logits: Floats) -> Floats:
    chances: Floats = (1 + np.tanh(logits / 2)) / 2
    return chances
