"""The actions that a clause offers, one for each alternative."""

from ledger.extraction.action_kinds import KIND_OF_VERB
from ledger.extraction.clauses import untimed
from ledger.extraction.statements import PREAMBLE, imperative, obtaining
from ledger.extraction.verbs import is_gerund, is_imperative
from ledger.matching.wording import phrases, words

WE = "(?:i|we|me|us)"
BEFORE_A_VERB = phrases(rf"""
    \b(?:(?:shall|should|can|could|may) {WE} | (?:like|want|need|prefer|wish|happy|ok|okay
    |alright)(?: for| with)? {WE}(?: to)?
    | (?:ok|okay|alright|all right|mind|help|useful|easier|work|suit you) if {WE} | (?:how|what) about {WE}
    | why don'?t {WE}
    | (?:rather|prefer)(?: that)? {WE} | (?:you (?:also |still )?(?:like|want|prefer|wish|care)|^want|ok|okay
    |(?<!is )happy|^good|ready|better|best|easier) to
    | you rather | {WE} (?:can|could)(?: either)? | (?:i'?m|we'?re|i am|we are|'d be) (?:happy|able) to
    | (?:option of|option is|options are|alternative is|go-ahead|permission|approval)(?: to)?
    | you (?:can|could) either
    | ^or you (?:can|could))\s
""")
BEFORE_A_THING = phrases(r"""
    \b(?:would you (?:also |still )?(?:like|prefer|want) | (?:do|did) you (?:also |still )?(?:want|prefer
    |approve(?: of)?)
    | ^(?:or |and )?(?:want|fancy|prefer) | interested in | (?:how|what) about)\s
""")
ALTERNATIVE = phrases(
    r",? or (?!not\b|so\b|more\b|less\b|two\b|later\b|earlier\b|any)(?:else |just |maybe )?"
)
ASKS_THE_LISTENER = phrases(r"(?:just |please )?ask(?! (?:the|our|your|my|an?|them|him|her)\b)")
FURTHER_STEP = phrases(r"and (?:then |also )?(\w+) ")
FIRMS_UP = phrases(
    r"confirm (?:the|your|that|this) (?:reservation|booking|order|appointment)(?! (?:number|id|ref))"
)
NO_DEEDS = words("see tell understand imagine confirm help assist hear appreciate assure say only not be")


def offered_actions(clause: str, asked: bool) -> list[str]:
    cue = BEFORE_A_VERB.search(clause) or (
        BEFORE_A_THING.search(clause) if asked or "you" in clause else None
    )
    if not cue:
        return []
    first, *others = ALTERNATIVE.split(clause[cue.end() :])
    if cue.re is BEFORE_A_THING:
        lead = obtaining(untimed(first) or first)
    elif not (lead := _deed(first)):
        return []
    return [action for action in (lead, *(_alternative(lead, other) for other in others)) if action]


def continues_offer(before: str, after: str) -> bool:
    """There is one offer in "Shall I book that, and text you the slot?"."""
    step = FURTHER_STEP.match(after)
    return bool(step and step[1] in KIND_OF_VERB and BEFORE_A_VERB.search(before))


def _deed(predicate: str) -> str:
    if FIRMS_UP.match(predicate):
        return imperative(untimed(predicate))
    verb = PREAMBLE.sub("", predicate).partition(" ")[0].strip("?,.").lower()
    if verb in NO_DEEDS or ASKS_THE_LISTENER.match(predicate) or not (is_imperative(verb) or is_gerund(verb)):
        return ""
    return imperative(untimed(predicate))


def _alternative(lead: str, other: str) -> str:
    """An alternative without a verb borrows the first one's: "send a refund or a voucher"."""
    if cue := BEFORE_A_VERB.match(other):
        return _deed(other[cue.end() :])
    other = other.removeprefix("to ")
    return (" " in other and _deed(other)) or imperative(f"{lead.partition(' ')[0]} {other}")
