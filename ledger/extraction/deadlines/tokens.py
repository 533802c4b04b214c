"""Splits a clause into tokens with one spelling each: "Thurs." is a WEEKDAY and "twenty-first" is "21th"."""

import re
from dataclasses import dataclass

from ledger.extraction.deadlines.values import Month, Value, Weekday


@dataclass(frozen=True, slots=True)
class Token:
    """A lower-case word, or an upper-case symbol with its value and the `words` that it was made from.

    A `doubtful` token often means something else ("sat", "3/4"), and counts only where it stands like a date.
    """

    word: str
    start: int
    end: int
    words: tuple[str, ...] = ()
    value: Value | None = None
    doubtful: bool = False


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _numbered(names: str, start: int, step: int = 1) -> dict[str, int]:
    return {
        name: start + step * index for index, group in enumerate(names.split()) for name in group.split("|")
    }


WEEKDAYS = _numbered(
    "monday|mon tuesday|tue|tues|teusday wednesday|wed|weds|wensday|wendesday thursday|thu|thur|thurs "
    "friday|fri|firday saturday|sat sunday|sun",
    start=0,
)
MONTHS = _numbered(
    "january|jan february|feb|febuary march|mar april|apr may june|jun july|jul august|aug "
    "september|sep|sept october|oct november|nov december|dec",
    start=1,
)
NAMES: dict[str, Weekday | Month] = {
    **{name: Weekday(number) for name, number in WEEKDAYS.items()},
    **{name: Month(number) for name, number in MONTHS.items()},
}
ALSO_ORDINARY = vocabulary("sat sun wed mon may march mar august")
TENS = _numbered("twenty thirty forty|fourty fifty sixty seventy eighty ninety", start=20, step=10)
CARDINALS = TENS | _numbered(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
    start=0,
)
ORDINALS = {"thirtieth": 30} | _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    start=1,
)
SPELLINGS = {
    variant: word
    for word, variants in {
        "-": "– — ‑ −",
        "a": "an",
        "about": "approx approximately roughly abt ~",
        "and": "&",
        "at": "@",
        "before": "b4",
        "business": "biz working work bus banking trading",
        "days": "dys",
        "eod": "cob eob cop eobd",
        "evening": "evenin sunset sundown dusk dinnertime",
        "hour": "hr",
        "hours": "hrs",
        "minute": "min",
        "minutes": "mins",
        "month": "mo mth",
        "months": "mos mths",
        "morning": "morn forenoon dawn sunrise daybreak",
        "next": "nxt",
        "night": "nite",
        "noon": "midday noonish",
        "oclock": "o'clock",
        "quarter": "qtr",
        "seconds": "secs",
        "through": "thru",
        "today": "tdy",
        "tomorrow": "tmrw tmr tmw tmrow tmoro tomo tomoz tomorow tommorow tommorrow tomorro",
        "tonight": "tonite",
        "until": "till til untill",
        "week": "wk workweek",
        "weekend": "wknd wkend",
        "weeks": "wks",
        "within": "withing w/in",
        "year": "yr",
        "years": "yrs",
    }.items()
    for variant in variants.split()
}
SHORTENED = "jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|weds?|thu|thurs?|fri|sat|sun|approx"
ONES = "|".join(name for name, number in (CARDINALS | ORDINALS).items() if 0 < number < 10)
TOKEN = re.compile(
    rf"""
      (?P<name>(?<!\S)(?=\S*?(?:[_#$€£%]|\w@\w|://|\w\.(?:com|pdf|csv|xlsx?|docx?|txt|zip|log)\b))\S+)
    | (?P<compound>(?:{"|".join(TENS)})[- ]?(?:{ONES})\b)
    | (?P<ordinal>[0-9]{{1,2}})(?:st|nd|rd|th)\b
    | [0-9]{{4}}-[0-9]{{1,2}}-[0-9]{{1,2}}(?![0-9-]) | [0-9]{{1,2}}-[0-9]{{1,2}}-[0-9]{{2,4}}(?![0-9-])
    | (?<=[a-z]/)[0-9]+ | [0-9]+(?:[:./][0-9]+)*
    | (?P<dotted>[ap]\.\ ?m\b\.?|e\.o\.d\b\.?|c\.o\.b\b\.?|(?:{SHORTENED})\.(?=[ ,]{{0,2}}\w))
    | (?:q[1-4]|h[12]|b4|w/in)(?![^\W_])
    | (?:[a-z]{{2,6}}day|tomorrow|tonight|week|month)(?=['’]s\b) | ['’]s\b
    | [^\W\d_]+(?:['’][^\W\d_]+)*
    | (?P<hyphen>(?<=[^\W\d_])-(?=[^\W\d_]))
    | \S | \n
    """,
    re.IGNORECASE | re.VERBOSE,
)
COMPOUND = re.compile(r"(\w+?ty)[- ]?(\w+)")


def tokenise(clause: str) -> list[Token]:
    """The clause's tokens, between START and END."""
    tokens = [_token(found) for found in TOKEN.finditer(clause) if not found["hyphen"]]
    return [Token("START", 0, 0), *tokens, Token("END", len(clause), len(clause))]


def _token(found: re.Match[str]) -> Token:
    word = _spelling(found)
    return token_of(word, *found.span(), doubtful=word in ALSO_ORDINARY and not found[0].istitle())


def token_of(word: str, start: int, end: int, *, doubtful: bool = False) -> Token:
    name = NAMES.get(word)
    return Token(name.symbol if name else word, start, end, (word,), name, doubtful)


def _spelling(found: re.Match[str]) -> str:
    word = found[0].lower().replace("’", "'")
    if found["ordinal"]:
        return f"{int(found['ordinal'])}th"
    if found["dotted"]:
        word = word.replace(".", "").replace(" ", "")
    tens = 0
    if found["compound"] and (parts := COMPOUND.fullmatch(word)):
        tens, word = TENS.get(parts[1], 0), parts[2]
    if word in CARDINALS:
        return str(tens + CARDINALS[word])
    if word in ORDINALS:
        return f"{tens + ORDINALS[word]}th"
    return ";" if word == "\n" else SPELLINGS.get(word, word)
