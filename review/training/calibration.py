"""Makes the chance that something is owed match how often it is."""

import logging
from collections.abc import Iterator, Sequence
from itertools import product
from random import Random

import torch
from torch import Tensor

from ledger.extraction.model.outputs import Fate
from review.training.fitting import skim
from review.training.losses import HIDDEN, Step
from review.training.network import Network
from review.training.targets import Lesson

TEMPERATURES = [tenths / 10 for tenths in range(7, 26)]
SHIFTS = [tenths / 10 for tenths in range(-15, 16)]
LESSONS_AT_ONCE = 16

log = logging.getLogger(__name__)


@torch.no_grad()
def calibrate(network: Network, held: Sequence[Lesson]) -> None:
    """Fold into the last layer the temperature and the shift under which the `held` labels are likeliest."""
    if not held:
        return
    logits, right, shares = map(torch.cat, zip(*_fates(network.eval(), held), strict=True))
    owed = torch.eye(len(Fate))[Fate.OWED]

    def surprise(calibration: tuple[float, float]) -> float:
        temperature, shift = calibration
        chances = (logits / temperature + shift * owed).log_softmax(-1)
        # The priors keep a handful of labels from moving either far.
        prior = 2 * shift**2 + 8 * (temperature - 1) ** 2
        return prior - float(chances.masked_fill(~right, HIDDEN).logsumexp(-1) @ shares)

    temperature, shift = min(product(TEMPERATURES, SHIFTS), key=surprise)
    log.info("Temperature %.1f and shift %.1f, from %d clauses", temperature, shift, len(logits))
    head = network.context.heads["fate"]
    head.weight /= temperature
    head.bias.data = head.bias / temperature + shift * owed


def _fates(network: Network, lessons: Sequence[Lesson]) -> Iterator[tuple[Tensor, ...]]:
    skimmed = skim(network, lessons)
    for start in range(0, len(lessons), LESSONS_AT_ONCE):
        step = Step(network, skimmed, Random(0))
        step.loss(lessons[start : start + LESSONS_AT_ONCE])
        yield *step.answers["fate"], torch.tensor(step.shares, dtype=torch.float)
