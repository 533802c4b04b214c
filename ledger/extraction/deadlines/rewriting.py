"""A grammar whose rules each replace a run of tokens by one token, in the order they are written.

A pattern lists tokens, each as a regular expression in which `_` stands for the gap between two words:

    (DAY)      passed to the rule: a symbol's value, or else the word
    [the]      optional; [(DAY)] is passed as None if absent
    >am|pm     must come next, and is left in place
    !am|pm     must not come next

A rule returns a value, a plain word, or None to decline. One that meets an impossible date raises
ValueError or OverflowError, which leaves an UNKNOWN token so that no part of the phrase is read alone.
A respelling has a template in place of a function, and turns one way of saying a thing into another.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TypeVar

from ledger.extraction.deadlines.tokens import Token, token_of
from ledger.extraction.deadlines.values import Now, Value

Reader = Callable[..., Value | str | None]
AnyReader = TypeVar("AnyReader", bound=Reader)


@dataclass(frozen=True, slots=True)
class Rule:
    pattern: re.Pattern[str]
    read: Reader | str
    doubtful: bool | None


class Rules(list[Rule]):
    def __call__(
        self, *patterns: str, after: str = "", doubtful: bool | None = None
    ) -> Callable[[AnyReader], AnyReader]:
        """Add a rule for each pattern. `after` is what must come first, and is left in place.

        Of stacked decorators, the one nearest the function applies first.
        """

        def add(read: AnyReader) -> AnyReader:
            self.extend(Rule(_compile(after, pattern), read, doubtful) for pattern in patterns)
            return read

        return add

    def respell(self, pattern: str, template: str, after: str = "", doubtful: bool | None = None) -> None:
        """In the template, `{0}` is the pattern's first group."""
        self.append(Rule(_compile(after, pattern), template, doubtful))

    def define(self, value: Value, *patterns: str, after: str = "") -> None:
        self(*patterns, after=after)(lambda now: value)


def _compile(after: str, pattern: str) -> re.Pattern[str]:
    before, run = ("".join(map(_element, part.split())) for part in (after, pattern))
    return re.compile(f"(?<= ){before}({run})", re.ASCII)


def _element(source: str) -> str:
    source = source.replace("_", " ")
    if source.startswith("!"):
        return f"(?!(?:{source[1:]}) )"
    if source.startswith(">"):
        return f"(?=(?:{source[1:]}) )"
    if source.startswith("["):
        return f"(?:(?:{source[1:-1]}) )?"
    return f"(?:{source}) "


class Line:
    """Tokens written out as one string, for patterns to match."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.text = "".join(f" {token.word}" for token in tokens) + " "
        starts = accumulate((len(token.word) + 1 for token in tokens), initial=1)
        self.index_at = {start: index for index, start in enumerate(starts)}

    def groups(self, found: re.Match[str]) -> list[Token | str | None]:
        return [
            self.tokens[self.index_at[found.start(group)]] if word and word.isupper() else word
            for group, word in enumerate(found.groups()[1:], start=2)
        ]


def rewrite(tokens: list[Token], rules: Iterable[Rule], now: Now) -> list[Token]:
    line = Line(tokens)
    for rule in rules:
        if rule.pattern.search(line.text):
            line = Line(_apply(rule, line, now))
    return line.tokens


def _apply(rule: Rule, line: Line, now: Now) -> list[Token]:
    tokens: list[Token] = []
    done = 0
    for found in rule.pattern.finditer(line.text):
        start, end = (line.index_at[position] for position in found.span(1))
        tokens += line.tokens[done:start] + _replacement(
            rule, line.tokens[start:end], line.groups(found), now
        )
        done = end
    return tokens + line.tokens[done:]


def _replacement(rule: Rule, run: list[Token], groups: list[Token | str | None], now: Now) -> list[Token]:
    if isinstance(rule.read, str):
        made = [token for piece in rule.read.split() for token in _filled(piece, groups)]
        if len(made) == 1:
            return [_merge(run, made[0].value or made[0].word, rule.doubtful)]
        return [replace(token, start=run[0].start, end=run[-1].end) for token in made]
    try:
        value = rule.read(now, *(each.value if isinstance(each, Token) else each for each in groups))
    except (ValueError, OverflowError):
        value = "UNKNOWN"
    return run if value is None else [_merge(run, value, rule.doubtful)]


def _filled(piece: str, groups: list[Token | str | None]) -> list[Token]:
    if piece.startswith("{") and isinstance(group := groups[int(piece[1])], Token):
        return [group]
    return [token_of(word, 0, 0) for word in piece.format(*(each or "" for each in groups)).split()]


def _merge(run: list[Token], value: Value | str, doubtful: bool | None) -> Token:
    if doubtful is None:
        # One sure part vouches for the rest: "sat" may be a verb, but not in "sat 3pm".
        doubtful = {token.doubtful for token in run if token.word.isupper()} == {True}
    words = tuple(word for token in run for word in token.words)
    if isinstance(value, str):
        return Token(value, run[0].start, run[-1].end, words, None, doubtful)
    return Token(value.symbol, run[0].start, run[-1].end, words, value, doubtful)
