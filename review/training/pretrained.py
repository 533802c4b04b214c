"""The network that training starts from: a multilingual encoder, with the vocabulary of six languages."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer

from ledger.extraction.model.inputs import MOST_TOKENS, UNKNOWN, Splitter
from review.training.network import Network

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
VOCABULARY = 64_000
OF_OUR_LANGUAGES = re.compile(r"▁?(?:[a-zß-öù-üÿœ0!-/:-@\[-`{-~€£¿¡«»“”„–—]*)")
PARTS = {
    "mixed": "attention.output.dense",
    "middle": "attention.output.LayerNorm",
    "widened": "intermediate.dense",
    "narrowed": "output.dense",
    "last": "output.LayerNorm",
}


def pretrained(texts: Iterable[str]) -> Network:
    """It keeps the tokens of `texts`, and after them the commonest that are spelt with our letters."""
    description = json.loads(Path(hf_hub_download(BASE, "tokenizer.json")).read_bytes())
    description |= {"truncation": None, "padding": None, "added_tokens": []}
    pieces = description["model"]["vocab"]
    backend: Any = Tokenizer  # Its methods differ before and after 1.0.
    splitter = Splitter(backend.from_str(json.dumps(description)))
    used = {token for text in texts for token in splitter.split(text).ids} | set(range(UNKNOWN + 1))
    fitting = (token for token, (piece, _) in enumerate(pieces) if OF_OUR_LANGUAGES.fullmatch(piece))
    kept = sorted([*used, *(token for token in fitting if token not in used)][:VOCABULARY])
    description["model"]["vocab"] = [[pieces[token][0], round(pieces[token][1], 3)] for token in kept]
    network = Network(json.dumps(description, ensure_ascii=False, separators=(",", ":")), len(kept))
    _copy(load_file(hf_hub_download(BASE, "model.safetensors")), kept, network)
    return network


def _copy(weights: dict[str, Any], kept: list[int], network: Network) -> None:
    places = weights["embeddings.position_embeddings.weight"][:MOST_TOKENS]
    network.skim.words.weight.data = weights["embeddings.word_embeddings.weight"][kept]
    network.skim.places.data = places + weights["embeddings.token_type_embeddings.weight"][0]
    for kind in ("weight", "bias"):
        getattr(network.skim.norm, kind).data = weights[f"embeddings.LayerNorm.{kind}"]
        for number, layer in enumerate([*network.skim.layers, *network.study.layers]):
            prefix = f"encoder.layer.{number}"
            fused = [weights[f"{prefix}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
            getattr(layer.fused, kind).data = torch.cat(fused).t().contiguous()
            for ours, theirs in PARTS.items():
                getattr(getattr(layer, ours), kind).data = (
                    weights[f"{prefix}.{theirs}.{kind}"].t().contiguous()
                )
