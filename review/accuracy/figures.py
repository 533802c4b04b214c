"""A measured share, and the bound that it must keep."""

from dataclasses import dataclass
from math import sqrt

Z_95 = 1.96


@dataclass(frozen=True, slots=True)
class Figure:
    """`count` of `total`. The bounds sit just outside today's value, so that a fall is noticed."""

    name: str
    count: int
    total: int
    at_least: float = 0.0
    at_most: float = 1.0

    @property
    def value(self) -> float:
        return self.count / max(self.total, 1)

    @property
    def holds(self) -> bool:
        is_unbounded = (self.at_least, self.at_most) == (0, 1)
        return is_unbounded or (self.total > 0 and self.at_least <= self.value <= self.at_most)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval."""
        weight = Z_95**2 / self.total
        centre = self.value + weight / 2
        spread = sqrt(weight * abs(self.value * (1 - self.value)) + weight**2 / 4)
        return max(0.0, (centre - spread) / (1 + weight)), min(1.0, (centre + spread) / (1 + weight))
