"""The only door to ONNX Runtime and the tokenizers, so that the runtime never loads with its telemetry on."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ledger.extraction.classifiers.base import ClassifierError

THREADS = min(4, os.cpu_count() or 1)
TOKENS_IN_A_BATCH = 512


def load_graph(path: Path) -> Any:
    # The runtime reports to its maker as it loads, unless this is set first. Windows needs the call as well.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # noqa: TID251

    onnxruntime.disable_telemetry_events()
    # One thread a batch: the runtime's own pool spins, and collapses when the cores are shared.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # The library has no narrower base class.
        raise ClassifierError(f"Cannot load the model in {path.parent}: {error}") from error


def load_tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # The library has no narrower base class.
        raise ClassifierError(f"Cannot load the model in {path.parent}: {error}") from error
    # From tokenizers 1.0 a tokenizer is compiled before use.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def token_ids(tokenizer: Any, text: str) -> list[int]:
    # The tokenizer refuses the lone surrogates that JSON can carry.
    return list(tokenizer.encode(text.encode(errors="replace").decode()).ids)


def even_batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Indexes in batches of one length. Nothing is padded, so a text scores the same in any company."""
    by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        by_length[length].append(index)
    for length, indexes in sorted(by_length.items(), reverse=True):
        size = max(1, TOKENS_IN_A_BATCH // length)
        yield from (indexes[start : start + size] for start in range(0, len(indexes), size))
