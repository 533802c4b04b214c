"""How far labelers agree, beyond chance. No Django."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from review.comparing import FIELDS, Answers, alike, answers
from review.labels import TurnLabel

RELIABLE = 0.8
TENTATIVE = 0.667


@dataclass(frozen=True, slots=True)
class Agreement:
    """Over the `turns` where two or more gave the field. `alpha` is None if only one value occurs."""

    field: str
    turns: int
    unanimous: int
    alpha: float | None

    @property
    def verdict(self) -> str:
        if self.alpha is None:
            return ""
        return "reliable" if self.alpha >= RELIABLE else "tentative" if self.alpha >= TENTATIVE else "low"


def agreement(turns: Sequence[Sequence[TurnLabel]]) -> list[Agreement]:
    """Takes each turn's labels. “Cannot tell” counts as a missing value."""
    return [_in_field(field, turns) for field in FIELDS]


def _in_field(field: str, turns: Sequence[Sequence[TurnLabel]]) -> Agreement:
    given = ([answer for label in labels if (answer := answers(label, field))] for labels in turns)
    units = [_values(each) for each in given if len(each) > 1]
    return Agreement(field, len(units), sum(len(set(unit)) == 1 for unit in units), alpha(units))


def _values(given: list[Answers]) -> list[Hashable]:
    """Answers that are alike take the value of the first."""
    firsts = (next(earlier for earlier in given if alike(earlier, each)) for each in given)
    return [tuple(sorted(map(repr, first))) for first in firsts]


def alpha(units: Sequence[Sequence[Hashable]]) -> float | None:
    """Krippendorff's alpha for nominal values. It does not depend on who gave which."""
    pairable = [unit for unit in units if len(unit) > 1]
    values = [value for unit in pairable for value in unit]
    expected = _disagreement(values) if values else 0
    return 1 - sum(map(_disagreement, pairable)) / expected if expected else None


def _disagreement(values: Sequence[Hashable]) -> float:
    """The ordered pairs that differ, weighted so that each value counts once."""
    return (len(values) ** 2 - sum(count**2 for count in Counter(values).values())) / (len(values) - 1)
