"""The amounts and identifiers that tell one refund or order from the next."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from ledger.matching.subjects import identifiers

NUMBER = r"(?:\d{1,3}(?:[,.' \xa0\u202f]\d{3}){1,4}|\d{1,12})(?:[.,]\d\d?)?(?!\d)"
GROUPING = re.compile(r"\D(?=\d{3})")
CODES = "usd|eur|gbp|cad|aud|chf|inr|jpy"
AMOUNT = re.compile(
    rf"(?:[$£€₹¥] ?|\b(?:{CODES}) ?|(?:amount|total|refunded)\"?[:=] ?\"?-?)({NUMBER})"
    rf"|(?<![\w.,-])({NUMBER}) ?(?:[£€]|(?:{CODES}|dollars?|euros?|pounds?)\b)",
    re.IGNORECASE,
)
CURRENCY = re.compile(rf"[$£€₹¥]|\b(?:{CODES}|dollar|euro|pound)(?=s?\b)", re.IGNORECASE)
SIGNS = {"usd": "$", "cad": "$", "aud": "$", "dollar": "$", "eur": "€", "euro": "€", "gbp": "£", "pound": "£"}
SIGNS |= {"inr": "₹", "jpy": "¥"}
TIME = re.compile(r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.+Z-]+)?|\b\d\d?(?::\d\d)? ?[ap]m\b", re.IGNORECASE)
DIGITS = re.compile(r"\d+")
SHORTEST_NUMERIC_ID = 4


@dataclass(frozen=True, slots=True)
class Particulars:
    amounts: frozenset[Decimal]
    currencies: frozenset[str]
    names: frozenset[str]

    @classmethod
    def of(cls, text: str) -> Self:
        written = (before or after for before, after in AMOUNT.findall(text))
        signs = (sign.lower() for sign in CURRENCY.findall(text))
        return cls(
            frozenset(Decimal(GROUPING.sub("", each).replace(",", ".")) for each in written),
            frozenset(SIGNS.get(sign, sign) for sign in signs),
            identifiers(TIME.sub(" ", AMOUNT.sub(" ", text))),
        )

    def __bool__(self) -> bool:
        return bool(self.amounts or self.names)

    @property
    def references(self) -> frozenset[str]:
        """The identifiers, without small numbers such as a quantity."""
        return frozenset(name for name in self.names if _shape(name))

    def are_in(self, record: "Particulars") -> bool:
        numbers = {Decimal(name) for name in record.names if re.fullmatch(r"\d{1,12}\.\d\d?", name)}
        return self.names <= record.names and self.amounts <= record.amounts | numbers

    def shared_with(self, record: "Particulars") -> bool:
        return bool(self.amounts & record.amounts or self.references & record.references)

    def contradict(self, record: "Particulars") -> bool:
        """Whether the record gives another amount, currency, or identifier of the same make."""
        # Payment systems often count in cents.
        amounts = self.amounts | {amount * 100 for amount in self.amounts}
        if self.amounts and record.amounts and amounts.isdisjoint(record.amounts):
            return True
        if self.currencies and record.currencies and self.currencies.isdisjoint(record.currencies):
            return True
        agreed = set(map(_shape, self.references & record.references))
        return bool(set(map(_shape, self.references)) & set(map(_shape, record.references)) - agreed)


def _shape(name: str) -> str:
    """INV-20817 and INV-311 are of one make, and so are any two addresses, or plain numbers of one length."""
    if "@" in name:
        return "@"
    if name.isdigit():
        return "9" * len(name) if len(name) >= SHORTEST_NUMERIC_ID else ""
    return DIGITS.sub("9", name)
