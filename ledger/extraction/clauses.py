"""The timing and the edges of a clause."""

from ledger.extraction.deadlines import find_condition, has_deadline, without_timing
from ledger.extraction.statements import OUR_FUTURE, spoken
from ledger.matching.wording import phrases
from ledger.transcript import Span

ASIDE = phrases(r",? (?:because|since|but|as (?:i|we|it|you|they)|so (?:that|you|we|it|they))\b | ; ")
TIME_WORD = phrases(r"""
    \d | (?:day|night|noon|week|month|morrow|morning|evening|hour|minute|year|quarter|end|time|clock)s?\b
    | \b(?:by|before|until|till|within|once|when|whenever|if|after|soon|asap|eo[dwm]|cob|later|next
    |first thing|moment
    |tmrw?|mon|tues?|wed|thu|thurs?|fri|sat|sun)\b
""")
"""Reading a deadline is slow, and most sentences have no word that could be part of one."""
EDGES = " \t\r\n.!,;…"


def timed_part(clause: str) -> str:
    """The clause up to any aside: "I'll resend it, since it bounced on Monday" has no deadline."""
    cue = OUR_FUTURE.search(clause)
    aside = ASIDE.search(clause, cue.end()) if cue else None
    return spoken(clause[: aside.start()] if aside else clause)


def condition_of(clause: str) -> str:
    """A condition that comes first ends where the promise begins, with or without a comma."""
    cue = OUR_FUTURE.search(clause)
    return (find_condition(clause[: cue.start()]) if cue else "") or find_condition(clause)


def has_timing(clause: str) -> bool:
    said = spoken(clause)
    return bool(TIME_WORD.search(said) and (has_deadline(said) or find_condition(said)))


def untimed(clause: str) -> str:
    return without_timing(clause) if TIME_WORD.search(clause) else clause


def trimmed(text: str, span: Span) -> Span:
    words = span.of(text)
    start, end = span.end - len(words.lstrip()), span.start + len(words.rstrip(EDGES))
    return Span(start, end) if start < end else span
