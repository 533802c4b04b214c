"""Trains the network on the CPU: the pre-filter first, and then all that lies behind it."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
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
from review.training.network import Network
from review.training.targets import Lesson

TOKENS_IN_A_STEP = 700
WARM_UP = 0.05
PREFILTER_EPOCHS = 4
PREFILTER_RECALL = 0.985
LAYER_DECAY = 0.9

log = logging.getLogger(__name__)

Lower = dict[tuple[int, ...], Tensor]


@dataclass(frozen=True, slots=True)
class Rates:
    """For the top layer of the encoder, and for the layers that start from nothing."""

    encoder: float
    new: float


@torch.no_grad()
def lower_states(network: Network, lessons: Iterable[Lesson]) -> Lower:
    """The lower layers are frozen, so each sentence goes through them once."""
    distinct = list({tokens.ids for lesson in lessons for tokens in lesson.tokens})
    log.info("Skimming %d sentences", len(distinct))
    return {
        distinct[index]: states.half()
        for batch in even_batches(list(map(len, distinct)))
        for index, states in zip(batch, network.skim.lower(torch.tensor([distinct[i] for i in batch])), strict=True)
    }


def fit_prefilter(
    network: Network, lower: Lower, lessons: Sequence[Lesson], held: Sequence[Lesson], random: Random
) -> None:
    """Its threshold is set to keep nearly all that matters in the `held` lessons."""
    notable = _notable(lessons)
    sentences, prefilter = list(notable), network.skim.prefilter.train()
    batches = []
    for _ in range(PREFILTER_EPOCHS):
        random.shuffle(sentences)
        epoch = [[sentences[i] for i in batch] for batch in even_batches(list(map(len, sentences)))]
        batches += random.sample(epoch, len(epoch))
    optimiser = torch.optim.AdamW(prefilter.parameters(), lr=1e-3, weight_decay=0.05)
    schedule = _schedule(optimiser, len(batches))
    for batch in batches:
        logits = prefilter(torch.stack([lower[ids] for ids in batch]).float())
        wanted = torch.tensor([float(notable[ids]) for ids in batch])
        _descend(functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum"), optimiser, schedule)
    held_out = _notable(held)
    scores = _skimmed(network, {ids: lower[ids] for ids in held_out})
    threshold = np.quantile([scores[ids].passes for ids in held_out if held_out[ids]], 1 - PREFILTER_RECALL)
    prefilter.out.bias.data -= float(threshold)
    passing = np.mean([each.passes > threshold for each in scores.values()])
    log.info("The pre-filter passes %.0f%% of the held-out sentences", 100 * passing)


def fit(network: Network, lower: Lower, epochs: Iterable[Sequence[Lesson]], rates: Rates, random: Random) -> None:
    skimmed = _skimmed(network, lower)
    batches = [batch for lessons in epochs for batch in _batches(lessons, skimmed, random)]
    optimiser = torch.optim.AdamW(_groups(network.train(), rates), weight_decay=0.02, fused=True)
    schedule = _schedule(optimiser, len(batches))
    totals: Counter[str] = Counter()
    for number, batch in enumerate(batches, 1):
        step = Step(network, skimmed, random)
        _descend(step.loss(batch) / 32, optimiser, schedule)
        totals.update({name: loss.item() for name, loss in step.losses.items()})
        if number % 100 == 0:
            losses = ", ".join(f"{name} {total / 100:.1f}" for name, total in sorted(totals.items()))
            log.info("Step %d of %d: %s", number, len(batches), losses)
            totals.clear()
    network.eval()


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


def _schedule(optimiser: Any, steps: int) -> Any:
    rising = max(1.0, WARM_UP * steps)
    return torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / rising, 1 - n / steps))


def _descend(loss: Tensor, optimiser: Any, schedule: Any) -> None:
    loss.backward()
    torch.nn.utils.clip_grad_norm_([each for group in optimiser.param_groups for each in group["params"]], 2.0)
    optimiser.step()
    schedule.step()
    optimiser.zero_grad()
