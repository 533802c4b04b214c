"""The default classifier: a small fine-tuned encoder, run with ONNX Runtime."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ledger.acts import Kind
from ledger.extraction import runtime
from ledger.extraction.classifiers.base import Passage, Score, Verdict
from ledger.transcript import Span

SHIPPED = Path(__file__).parent / "weights"
MODEL_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"

EVEN_ODDS = 0.5


class Chances(NamedTuple):
    """The model's output for one sentence, in the order of its columns. They sum to 1."""

    none: float
    intent: float
    promise: float


class Encoder:
    """A model folder, loaded.

    A sentence scores the same whatever is scored with it: a batch holds sentences of one length, so
    nothing is padded, and the model quantises each token's activations by that token's own range.
    """

    def __init__(self, folder: Path) -> None:
        self._tokenizer = runtime.load_tokenizer(folder / TOKENIZER_FILE)
        self._graph = runtime.load_graph(folder / MODEL_FILE)

    def chances(self, texts: Iterable[str]) -> dict[str, Chances]:
        distinct = list(dict.fromkeys(texts))
        ids = [runtime.token_ids(self._tokenizer, text) for text in distinct]

        def run(batch: list[int]) -> dict[str, Chances]:
            (rows,) = self._graph.run(None, {"input_ids": [ids[index] for index in batch]})
            return {distinct[index]: Chances(*row) for index, row in zip(batch, rows.tolist(), strict=True)}

        with ThreadPoolExecutor(runtime.THREADS) as pool:
            scored = pool.map(run, runtime.even_batches(list(map(len, ids))))
            return {text: chances for batch in scored for text, chances in batch.items()}


@lru_cache(maxsize=2)
def load(folder: Path) -> Encoder:
    """Keep the live policy's model and a shadow policy's in memory. A model folder never changes."""
    return Encoder(folder)


class EncoderClassifier:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self.folder = folder

    def classify(self, passages: Sequence[Passage]) -> list[Verdict]:
        texts = [span.of(passage.text) for passage in passages for span in passage.sentences]
        chances = load(self.folder).chances(texts) if texts else {}
        return [
            Verdict(tuple(_score(span, chances[span.of(passage.text)]) for span in passage.sentences))
            for passage in passages
        ]


def _score(span: Span, chances: Chances) -> Score:
    """Doubt between the two kinds lowers the confidence, but never to below even odds."""
    kind = Kind.PROMISE if chances.promise >= chances.intent else Kind.INTENT
    either = min(chances.promise + chances.intent, EVEN_ODDS)
    return Score(span, kind, round(max(chances.promise, chances.intent, either), 4))
