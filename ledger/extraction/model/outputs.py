"""The columns of the model's outputs, and how words are picked by their scores."""

from enum import IntEnum

import numpy as np

from ledger.extraction.model.inputs import Floats, Tokens
from ledger.transcript import Span

EDGE_MARKS = ' \t\n.,;:!?¿¡…"“”„«»*()[]'
KEY_WIDTH = 64
KEY_WEIGHT = 10.0
SURELY = 2.0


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


def runs(scores: Floats) -> list[range]:
    """The stretches of words that score above zero."""
    edges = np.flatnonzero(np.diff(scores > 0, prepend=False, append=False)).tolist()
    return list(map(range, edges[::2], edges[1::2]))


def deeds(tags: Floats) -> list[range]:
    """The words of each deed of a sentence. With no word between two, the second must surely open."""
    found: list[range] = []
    for word in np.flatnonzero(tags[:, Tag.STATES] > 0).tolist():
        if not found or tags[word, Tag.OPENS] > (SURELY if found[-1].stop == word else 0):
            found.append(range(word, word + 1))
        else:
            found[-1] = range(found[-1].start, word + 1)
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
