"""A model folder, loaded, and its three graphs run."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ledger.extraction import runtime
from ledger.extraction.model.inputs import Floats, Integers, Splitter, Tokens
from ledger.extraction.model.outputs import Tag, best_run, deeds

SHIPPED = Path(__file__).parent / "weights"
GRAPHS = {"skim": "skim.onnx", "study": "study.onnx", "context": "context.onnx"}
TOKENIZER_FILE = "tokenizer.json"
MOST_DEEDS = 6


class Deed(NamedTuple):
    """The words that state it, and the vector of its clause."""

    words: range
    vector: Floats


@dataclass(frozen=True, slots=True)
class Sentence:
    """What the encoder makes of a sentence on its own. `keys` and `tags` have a row for each word."""

    keys: Floats
    deeds: tuple[Deed, ...]
    tags: Floats | None = None


class Logits(NamedTuple):
    """A row for each clause. `pairs` has one for each clause that was asked about, against all."""

    stance: Floats
    fate: Floats
    action: Floats
    field: Floats
    flags: Floats
    plain: Floats
    pairs: Floats


class Graphs:
    def __init__(self, folder: Path) -> None:
        self.splitter = Splitter(runtime.load_tokenizer(folder / TOKENIZER_FILE))
        self._skim, self._study, self._context = (runtime.load_graph(folder / f) for f in GRAPHS.values())

    def encode(self, texts: Iterable[Tokens], margin: float = 0) -> dict[tuple[int, ...], Sentence]:
        """Keyed by token ids, so that a macro is read once. One may miss the pre-filter by `margin`."""
        distinct = list({each.ids: each for each in texts}.values())
        batches = [
            [distinct[index] for index in batch]
            for batch in runtime.even_batches([len(each.ids) for each in distinct])
        ]
        with ThreadPoolExecutor(runtime.THREADS) as pool:
            encoded = pool.map(lambda batch: self._encode(batch, margin), batches)
            return {ids: sentence for batch in encoded for ids, sentence in batch.items()}

    def relate(
        self, vectors: Floats, traits: Integers, relations: Integers, overlaps: Floats, rows: Sequence[int]
    ) -> Logits:
        inputs = {"vectors": vectors, "traits": traits, "relations": relations, "overlaps": overlaps}
        return Logits(*self._context.run(None, inputs | {"rows": np.array(rows or [0], np.int64)}))

    def _encode(self, batch: list[Tokens], margin: float) -> dict[tuple[int, ...], Sentence]:
        states, passes, gists, keys = self._skim.run(
            None, {"ids": np.array([t.ids for t in batch], np.int64)}
        )
        passing = np.flatnonzero(passes > -margin)
        outputs = self._study.run(None, {"states": states[passing]}) if len(passing) else ((), ())
        studied = dict(zip(passing, zip(*outputs, strict=True), strict=True))
        return {
            tokens.ids: _sentence(tokens, gists[row], keys[row], studied.get(row))
            for row, tokens in enumerate(batch)
        }


def _sentence(tokens: Tokens, gist: Floats, keys: Floats, study: tuple[Floats, Floats] | None) -> Sentence:
    if study is None:
        deed = Deed(range(len(tokens.words)), np.concatenate([gist, np.zeros(2 * len(gist), np.float32)]))
        return Sentence(tokens.by_word(keys), (deed,))
    states, tags = map(tokens.by_word, study)
    whole = states.mean(axis=0)
    several = deeds(tags) if tags[:, Tag.SEVERAL].mean() > 0 else []
    focuses = [(words, states[words].mean(axis=0)) for words in several[:MOST_DEEDS]]
    if len(focuses) < 2:
        focuses = [(best_run(tags[:, Tag.STATES]), whole)]
    clauses = tuple(Deed(words, np.concatenate([gist, whole, focus])) for words, focus in focuses)
    return Sentence(tokens.by_word(keys), clauses, tags)


@lru_cache(maxsize=2)
def load(folder: Path) -> Graphs:
    """Keep the live policy's model and a shadow policy's in memory. A model folder never changes."""
    return Graphs(folder)
