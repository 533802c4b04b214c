"""Finds the clause of each promise in a sentence, so that each has its own quote and deadline."""

from dataclasses import dataclass
from itertools import pairwise

from ledger.acts import ActionKind
from ledger.extraction.action_kinds import KIND_OF_VERB, LIGHT_VERBS, action_kind
from ledger.extraction.clauses import has_timing, trimmed, untimed
from ledger.extraction.deadlines import find_condition, has_deadline
from ledger.extraction.statements import BOUNDARY, OUR_FUTURE, spoken, statement
from ledger.extraction.verbs import base_form, is_imperative, is_noun
from ledger.matching.subjects import subject_words
from ledger.matching.wording import phrases, words
from ledger.transcript import Span

JOINT = phrases(r"""
    (?:[,;] | \s[-–—])\s(?:(?:and|but|then|plus|also)\s){0,2} | \s(?:and|but|plus|&)\s(?:(?:then|also)\s)?
""")
ON_OUR_BEHALF = phrases(r"""
    \b(?P<doer>(?:our (?:\w+ ){1,3}|someone )will)\b | \bwill (?:be \w+(?:ed|nt)|ship|go out)\b
    | \byou(?: will|'ll) receive\b
""")
PRONOUN = phrases(r"(?:it|they|which|that|this)\b")
NO_DEED = phrases(r"""
    (?:'ll|will|\bill) (?:also |just )?(?:need|not|never|admit|say|bet|be (?:\w+ )?(?:happy|glad|honest|out
    |away|off))\b
    | \blet me know\b
""")
VERB_AND_OBJECT = phrases(r"""
    ([\w-]+) (?:(?:up|out|over|off) )?(?:(?:an?|the|your|our|you|back|another)\b | [$£€]\d)
""")
DEEDS = (KIND_OF_VERB.keys() | LIGHT_VERBS) - words("do get handle have leave make sort take")
"""Those left out name the aim of the deed before: "I'll ring the depot and get the matter settled"."""
INFINITIVE = phrases(r"\bto (\w+) (?:an?|the|your|it|them|you)\b")
LACKS_OBJECT = phrases(r" (?:ahead|about|at|for|into|with)$")
OTHERS_PART = phrases(r"\bso (?:that )?(?:you|they|he|she) (?:can|could|may)\b")
ANOTHER_OBJECT = phrases(r"(?:an?|the|your|our) [\w-]+(?P<rest>(?: [\w-]+){0,2})")
REPORTS_BACK = phrases(r"""
    \b(?:you|u|back|know|updates?|confirm\w*|touch|follow[ -]?up|revert|reply|respond|advise|notif\w+
    |reach out)\b
""")
ASKS_FOR_TIME = phrases(r"\b(?:just |please )?(?:give|allow|bear with) (?:me|us)\b")


@dataclass(frozen=True, slots=True)
class Clause:
    """`lead` is what it shares with an earlier one: the "Tomorrow I'll" of "and send a lamp"."""

    span: Span
    lead: str = ""

    def said(self, text: str) -> str:
        own = self.span.of(text)
        return f"{self.lead} {own}" if self.lead else own


def promise_clauses(text: str, sentence: Span) -> list[Clause]:
    """One clause for each thing promised, in order. There is always at least one."""
    parts = _parts(text, sentence)
    deeds = [part for part in parts if not NO_DEED.search(part.of(text))] or parts
    clauses: list[Clause] = []
    for part in deeds:
        span = trimmed(text, _from_its_start(text, part))
        clauses.append(Clause(span, shared_lead(clauses[-1].said(text), span.of(text)) if clauses else ""))
    return clauses


def shared_lead(earlier: str, own: str) -> str:
    """The words of `earlier` that `own` leaves unsaid: who will act, and when if it has no time itself."""
    cue = OUR_FUTURE.search(earlier) or ON_OUR_BEHALF.search(earlier)
    if not cue or _undertakes(own) or (cue.re is ON_OUR_BEHALF and not cue["doer"]):
        return ""
    doer = "we'll" if cue[0].lower() == "well" else cue[0]
    lead = doer if has_timing(own) else earlier[: cue.start()] + doer
    return f"{lead} {statement(earlier).partition(' ')[0]}" if _is_bare_object(own) else lead


def _parts(text: str, sentence: Span) -> list[Span]:
    joints = list(JOINT.finditer(text, *sentence))
    parts: list[Span] = []
    start = sentence.start
    for joint, following in pairwise([*joints, None]):
        if joint is None:
            break
        before = text[start : joint.start()]
        after = text[joint.end() : following.start() if following else sentence.end]
        if (parts or _undertakes(before)) and _is_another(before, after):
            parts.append(Span(start, joint.start()))
            start = joint.end()
    return [*parts, Span(start, sentence.end)]


def _undertakes(clause: str) -> bool:
    return bool(OUR_FUTURE.search(clause) or ON_OUR_BEHALF.search(clause))


def _is_another(before: str, after: str) -> bool:
    if OUR_FUTURE.search(after) or (ON_OUR_BEHALF.search(after) and not PRONOUN.match(after)):
        return not _is_follow_up(before, after, statement(after))
    if _are_both_dated(before, after):
        return _opens_with_verb(after) or (_is_bare_object(after) and _has_direct_object(before))
    deed = VERB_AND_OBJECT.match(after)
    if not (deed and deed[1] in DEEDS and (_is_whole(before) or NO_DEED.search(before))):
        return False
    return not _is_follow_up(before, after, statement(f"I'll {after}"))


def _are_both_dated(before: str, after: str) -> bool:
    return all(has_timing(each) and has_deadline(spoken(each)) for each in (after, before))


def _opens_with_verb(clause: str) -> bool:
    """A subject may look like one: "support closes at 5"."""
    verb, following, *_ = [*untimed(clause).split(), "", ""]
    if VERB_AND_OBJECT.match(clause):
        return is_imperative(verb)
    return (verb in DEEDS or (is_imperative(verb) and not is_noun(verb))) and not _is_inflected(following)


def _is_bare_object(clause: str) -> bool:
    """As in "the invoice today and the contract on Friday", but not "and the engineer comes on Friday"."""
    found = ANOTHER_OBJECT.fullmatch(untimed(clause))
    return bool(found and not any(map(_is_inflected, found["rest"].split())))


def _is_inflected(word: str) -> bool:
    return word in ("will", "should", "can") or base_form(word) not in ("", word.lower())


def _has_direct_object(clause: str) -> bool:
    verb, _, rest = _action(clause).partition(" ")
    return verb in DEEDS and bool(ANOTHER_OBJECT.match(rest))


def _is_whole(clause: str) -> bool:
    """A further verb goes on with "I'll review and" or "I'll ask them to collect it and"."""
    action = _action(clause)
    is_open = OTHERS_PART.search(clause) or any(map(is_imperative, INFINITIVE.findall(action)))
    return " " in action and not (is_open or LACKS_OBJECT.search(action))


def _action(clause: str) -> str:
    return statement(clause if _undertakes(clause) else f"I'll {clause}")


def _is_follow_up(before: str, after: str, action: str) -> bool:
    """Word of the outcome belongs to the action before it, unless each has a deadline of its own."""
    if NO_DEED.search(before) or _are_both_dated(before, after):
        return False
    if len(subject_words(action)) < 2:
        return True
    is_inquiry = action_kind(_action(before)) in (ActionKind.INVESTIGATE, ActionKind.FOLLOW_UP)
    return action_kind(action) is ActionKind.FOLLOW_UP and (is_inquiry or bool(REPORTS_BACK.search(after)))


def _from_its_start(text: str, part: Span) -> Span:
    """Leave out what comes before the promise, unless it says when: "Once it ships, I'll ..."."""
    cue = OUR_FUTURE.search(text, *part)
    if not cue or _undertakes(lead := text[part.start : cue.start()]) or find_condition(lead):
        return part
    breaks = [part.start, *(found.end() for found in BOUNDARY.finditer(text, part.start, cue.start()))]
    for start in breaks:
        lead = text[start : cue.start()]
        if has_timing(lead) and not subject_words(ASKS_FOR_TIME.sub("", untimed(spoken(lead)))):
            return Span(start, part.end)
    return Span(cue.start(), part.end)
