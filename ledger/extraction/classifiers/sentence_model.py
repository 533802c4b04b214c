"""A team's own sentence model: `model.onnx` takes token ids, and scores none, intent and promise."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

from ledger.acts import Kind
from ledger.extraction import runtime
from ledger.extraction.classifiers.base import Passage, Score, Verdict
from ledger.extraction.model.graphs import TOKENIZER_FILE
from ledger.transcript import Span

MODEL_FILE = "model.onnx"
EVEN_ODDS = 0.5


class SentenceClassifier:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def classify(self, passages: Sequence[Passage]) -> list[Verdict]:
        tokenizer, graph = _load(self.folder)
        texts = list({span.of(passage.text) for passage in passages for span in passage.sentences})
        ids = [runtime.token_ids(tokenizer, text) for text in texts]

        def run(batch: list[int]) -> dict[str, list[float]]:
            (rows,) = graph.run(None, {"input_ids": [ids[index] for index in batch]})
            return {texts[index]: row for index, row in zip(batch, rows.tolist(), strict=True)}

        with ThreadPoolExecutor(runtime.THREADS) as pool:
            batches = pool.map(run, runtime.even_batches(list(map(len, ids))))
            chances = {text: row for batch in batches for text, row in batch.items()}
        return [
            Verdict(tuple(_score(span, chances[span.of(passage.text)]) for span in passage.sentences))
            for passage in passages
        ]


@lru_cache(maxsize=2)
def _load(folder: Path) -> tuple[Any, Any]:
    return runtime.load_tokenizer(folder / TOKENIZER_FILE), runtime.load_graph(folder / MODEL_FILE)


def _score(span: Span, chances: list[float]) -> Score:
    """Doubt between the two kinds lowers the confidence, but never to below even odds."""
    _, intent, promise = chances
    kind = Kind.PROMISE if promise >= intent else Kind.INTENT
    return Score(span, kind, round(max(promise, intent, min(promise + intent, EVEN_ODDS)), 4))
