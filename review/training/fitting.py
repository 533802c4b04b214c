"""Trains the network on the CPU: the pre-filter first, and then all that lies behind it."""

import logging
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ledger.extraction.runtime import even_batches
from review.training.losses import Skimmed, Step, studied
from review.training.markup import Detail
from review.training.network import Network, fastest_precision
from review.training.targets import Lesson

TOKENS_IN_A_STEP = 900
WARM_UP = 0.05
PREFILTER_EPOCHS = 4
PREFILTER_RECALL = 0.985
LAYER_DECAY = 0.9
LOGGED_EVERY = 100

log = logging.getLogger(__name__)

Lower = dict[tuple[int, ...], Tensor]


@dataclass(frozen=True, slots=True)
class Rates:
    """For the top layer of the encoder, and for the layers that start from nothing."""

    encoder: float
    new: float


class Descent:
    """The rates rise for a while, and then fall to nothing."""

    def __init__(self, optimiser: Any) -> None:
        self.optimiser, self.groups = optimiser, optimiser.param_groups
        self.peaks = [group["lr"] for group in self.groups]

    def step(self, loss: Tensor, progress: float) -> None:
        for group, peak in zip(self.groups, self.peaks, strict=True):
            group["lr"] = peak * min(progress / WARM_UP, 1 - progress)
        loss.backward()
        torch.nn.utils.clip_grad_norm_([each for group in self.groups for each in group["params"]], 2.0)
        self.optimiser.step()
        self.optimiser.zero_grad()


@torch.no_grad()
def lower_states(
    network: Network, lessons: Iterable[Lesson], known: Container[tuple[int, ...]] = ()
) -> Lower:
    """The lower layers are frozen, so each sentence goes through them once."""
    distinct = list({tokens.ids for lesson in lessons for tokens in lesson.tokens if tokens.ids not in known})
    lower: Lower = {}
    with fastest_precision():
        for indexes in even_batches(list(map(len, distinct))):
            batch = [distinct[index] for index in indexes]
            lower.update(zip(batch, network.skim.lower(torch.tensor(batch)).half(), strict=True))
    return lower


def fit_prefilter(
    network: Network, lessons: Sequence[Lesson], held: Sequence[Lesson], random: Random
) -> None:
    """Its threshold is set to keep nearly all that matters in the `held` lessons."""
    notable, lower = _notable(lessons), lower_states(network, [*lessons, *held])
    sentences, prefilter = list(notable), network.skim.prefilter.train()
    batches = []
    for _ in range(PREFILTER_EPOCHS):
        random.shuffle(sentences)
        epoch = [[sentences[i] for i in batch] for batch in even_batches(list(map(len, sentences)))]
        batches += random.sample(epoch, len(epoch))
    optimiser = torch.optim.AdamW(prefilter.parameters(), lr=1e-3, weight_decay=0.05)
    descent = Descent(optimiser)
    for number, batch in enumerate(batches):
        logits = prefilter(torch.stack([lower[ids] for ids in batch]).float())
        wanted = torch.tensor([float(notable[ids]) for ids in batch])
        loss = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
        descent.step(loss, number / len(batches))
    held_out = _notable(held)
    scores = _skimmed(network, {ids: lower[ids] for ids in held_out})
    threshold = np.quantile([scores[ids].passes for ids in held_out if held_out[ids]], 1 - PREFILTER_RECALL)
    prefilter.out.bias.data -= float(threshold)
    passing = np.mean([each.passes > threshold for each in scores.values()])
    log.info("The pre-filter passes %.0f%% of the held-out sentences", 100 * passing)


def fit(network: Network, epochs: Sequence[Sequence[Lesson]], rates: Rates, random: Random) -> None:
    descent = Descent(torch.optim.AdamW(_groups(network, rates), weight_decay=0.02, fused=True))
    skimmed: dict[tuple[int, ...], Skimmed] = {}
    for epoch, lessons in enumerate(epochs):
        skimmed |= _skimmed(network, lower_states(network, lessons, known=skimmed))
        batches = list(_batches(lessons, skimmed, random))
        totals: Counter[str] = Counter()
        network.train()
        for number, batch in enumerate(batches, 1):
            step = Step(network, skimmed, random)
            descent.step(step.loss(batch) / 32, (epoch + (number - 0.5) / len(batches)) / len(epochs))
            totals.update({name: loss.item() for name, loss in step.losses.items()})
            if number % LOGGED_EVERY == 0:
                losses = ", ".join(
                    f"{name} {total / LOGGED_EVERY:.1f}" for name, total in sorted(totals.items())
                )
                log.info("Epoch %d, step %d of %d: %s", epoch + 1, number, len(batches), losses)
                totals.clear()
    network.eval()


def skim(network: Network, lessons: Iterable[Lesson]) -> dict[tuple[int, ...], Skimmed]:
    return _skimmed(network, lower_states(network, lessons))


def _notable(lessons: Iterable[Lesson]) -> dict[tuple[int, ...], bool]:
    notable: dict[tuple[int, ...], bool] = {}
    for lesson in lessons:
        if lesson.script.detail is not Detail.ACTION:
            for tokens, matters in zip(lesson.tokens, lesson.notable, strict=True):
                notable[tokens.ids] = notable.get(tokens.ids) or matters
    return notable


@torch.no_grad()
def _skimmed(network: Network, lower: Lower) -> dict[tuple[int, ...], Skimmed]:
    sentences, prefilter = list(lower), network.skim.prefilter.eval()
    skimmed = {}
    for indexes in even_batches(list(map(len, sentences))):
        batch = [sentences[index] for index in indexes]
        logits = prefilter(torch.stack([lower[ids] for ids in batch]).float()).tolist()
        skimmed.update({ids: Skimmed(lower[ids], passes) for ids, passes in zip(batch, logits, strict=True)})
    return skimmed


def _batches(
    lessons: Sequence[Lesson], skimmed: dict[tuple[int, ...], Skimmed], random: Random
) -> Iterator[list[Lesson]]:
    batch, size = [], 0
    for lesson in random.sample(lessons, len(lessons)):
        batch.append(lesson)
        size += sum(len(ids) for ids in {tokens.ids for tokens in studied(lesson, skimmed)})
        if size >= TOKENS_IN_A_STEP:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _groups(network: Network, rates: Rates) -> list[dict[str, Any]]:
    skim, study = network.skim, network.study
    new = (network.context, skim.cues, skim.keys, skim.edges, study.hidden, study.tags)
    return [
        {"params": [parameter for module in new for parameter in module.parameters()], "lr": rates.new},
        *(
            {"params": list(layer.parameters()), "lr": rates.encoder * LAYER_DECAY**depth}
            for depth, layer in enumerate(reversed(study.layers))
        ),
    ]
