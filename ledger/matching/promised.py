"""A commitment's statement, taken apart into the steps that a record would have to show."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from ledger.acts import ActionKind
from ledger.extraction.action_kinds import AFTER_A_VERB, LONGEST_STATEMENT
from ledger.extraction.verbs import base_form, is_gerund, is_imperative
from ledger.extraction.wording import phrases, words
from ledger.matching import deeds
from ledger.matching.particulars import Particulars

JOINT = phrases(r",? (?:and|then|&) (?:then |also )?|[,;] ")
PURPOSE = phrases(r"""
    \s(?:so (?:that|i|we|you) | in order to | because | to (?:see|find|check|confirm|verify|ensure
    |make sure|help|assist|determine|identify|understand|resolve))\b.*
""")
COURTESIES = words("assist help")
HANDING = words("create generate get give run send")
GO_AHEAD = phrases(r"^go ahead and\s")
PROPER_NAME = re.compile(r"(?<= )[A-Z][A-Za-z]+")


class Match(IntEnum):
    NONE = 0
    LIKELY = 1
    """Worth a person's look."""
    EXACT = 2
    """The same deed, done to the same thing, with every particular."""


@dataclass(frozen=True, slots=True)
class Step:
    """`thing` is the direct object, head noun last; `words` is all that is said, and `names` its names."""

    deed: str
    thing: tuple[str, ...]
    words: frozenset[str]
    names: frozenset[str]
    particulars: Particulars
    only_begins: bool


@dataclass(frozen=True)
class Promised:
    """`context` is what was said just before, which tells which order "the order" is."""

    statement: str
    action: ActionKind
    context: str = ""
    counterparty: str = ""

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        first, *rest = JOINT.split(PURPOSE.sub("", GO_AHEAD.sub("", self._essence)))
        parts = [first]
        for part in rest:
            if _opens_a_step(deeds.tokens(part)):
                parts.append(part)
            else:
                parts[-1] += f" and {part}"
        return tuple(step for part in parts if (step := _step(part)) and step.deed not in COURTESIES)

    @property
    def only_looks(self) -> bool:
        return all(step.deed == deeds.READ for step in self.steps)

    @cached_property
    def particulars(self) -> Particulars:
        return Particulars.of(self._essence)

    @cached_property
    def background(self) -> Particulars:
        return Particulars.of(f"{self.context}\n{self.statement}")

    @cached_property
    def subject(self) -> frozenset[str]:
        return frozenset(deeds.nouns(deeds.tokens(self._essence)[1:]))

    @property
    def _essence(self) -> str:
        return deeds.without_origin(self.statement[:LONGEST_STATEMENT])


def _opens_a_step(said: list[str]) -> bool:
    """In "the invoice and receipt", "receipt" could be a verb, but nothing follows it as an object would."""
    if not said or not is_imperative(said[0]):
        return False
    return said[0] in deeds.DEED_OF or not AFTER_A_VERB.isdisjoint(said[1:2])


def _step(text: str) -> Step | None:
    said = deeds.tokens(text)
    if not said:
        return None
    verb, *rest = said
    verb = base_form(verb) or verb
    deed, phrase = deeds.deed_of(verb) or verb, deeds.first_phrase(rest)
    if named := _deed_in_object(verb, phrase):
        deed, rest = deeds.deed_of(named), [word for word in rest if word != named]
        phrase = deeds.first_phrase(rest)
    only_begins = verb in deeds.OPENERS or "request" in said
    return Step(
        deed,
        tuple(deeds.nouns(phrase)),
        frozenset(deeds.nouns(rest)),
        frozenset(deeds.nouns(PROPER_NAME.findall(text))),
        Particulars.of(text),
        only_begins,
    )


def _deed_in_object(verb: str, phrase: list[str]) -> str:
    """The word that names the deed in "issue a refund", "start by checking" or "take a look"."""
    if verb in deeds.OPENERS and phrase and is_gerund(phrase[0]):
        return phrase[0]
    head = next((word for word in reversed(phrase) if deeds.is_noun_deed(word) or deeds.nouns([word])), "")
    if verb in ("take", "have", "do") and head in ("look", "check", "search"):
        return head
    is_money = verb in HANDING and deeds.deed_of(head) in deeds.MONEY
    return head if deeds.is_noun_deed(head) and (verb in deeds.LIGHT or is_money) else ""
