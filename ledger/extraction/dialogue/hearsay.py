"""Tells the speaker's own promise from words that only look like one in this speaker's mouth."""

import re

from ledger.extraction.clauses import has_timing
from ledger.extraction.statements import ANY_FUTURE, OUR_FUTURE
from ledger.matching.wording import phrases
from ledger.transcript import Role, Span

QUOTATION = re.compile(
    r"""(?<![\w.,!?])["“](?! )[^"“”]{1,400}["”]|(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w)){1,400}+['’](?!\w)"""
)
REPORTED = phrases(r"""
    (?<!\bi )(?<!\bwe )(?<!\bas )(?<!that )(?<!being )(?<!'ve )(?<!i have )(?<!as you )(?<!like you )
    \b(?:said|says|they say|saying|(?:told|tells|assured|assures) (?:me|us)|(?:was|were) told|wrote
    |promise[sd]|swore|swears
    |(?:reads?|replied|replies|answered|writes|texted|e-?mailed|(?:reply|answer|message|wording) (?:was|is))
    (?=:)|mentioned(?= (?:that )?(?:they|he|she)\b)
    |claims(?= (?:that|they|he|she))|claimed|reckons|insists|(?:announced|confirmed|stated
    |states)(?= (?:that )?(?:they|he|she|it)\b))\b
    :?(?: (?!and\b|but\b|so\b)[^\s,;]+){0,6}? ?$ | (?:\baccording to|^per the|^apparently) (?!our|my|request
    |policy|agree|terms)[^;]{0,80}$
""")
DISOWNED = phrases(r"""
    (?:(?:n'?t|not|never) (?:\w+ ){0,2}?(?:promis\w+|guarantee|say(?:ing)?|sure|think|mean)
    | \b(?<!no )(?<!without a )doubt
    | \bunlikely | \bno (?:way|chance|guarantee) | ^(?:imagine|suppose|supposing)\b[^,]{0,40})
    (?: that| if| whether| when)? $
""")
FORECAST = phrases(r"""
    \bwill be (?:(?:receiving [^,]{0,60}is )?[*-]*[$£€]\d | (?:on|to) (?:the|your) (?:left|right)\b)
    (?!.*\bwill be \w+ed\b)
""")
OWN_PLANS = phrases(r"""
    (?:'ll|will|going to|gonna) (?:be )?(?:visit|driv|run(?:ning)? to|walk|arriv|stay|travel|fly|head
    |leav(?:e|ing) (?:on|at|for)
    |throw|eat|go(?:ing)? (?:to|on|out|home)|take\W*$|come back to (?:this|that))(?!.*\byour?\b)
""")
REWORDING = phrases(r"\blet me (?:rephrase|correct (?:myself|that|what)|put (?:that|it) another|be clear)")
THROWN_BACK = phrases(r"""
    \b(?:you|he|she|they|your \w+) (?:\w+ )?(?:said|wrote|told|promised)\b(?:(?!\s(?:and|so|but)\s).)*$
    | \b(?:words|quote)\b | (?:^|\s)>\s
""")
CHOOSING = phrases(r"""
    (?:'ll|will|\bill|going to|gonna) (?:just |probably )?(?:take (?!care|a look|it (?:to|up|back)
    |(?:a |some )?(?:photo|pic))
    |go (?:with|for)|stick with|have the \w+ one|pass(?: on (?:that|it|this))?\W*$|wait|keep (?:it|the)|need
    |want|receive|get (?:an?|my|the) (?:\w+ )?(?:money|refund|email|call|credit|confirmation)
    |be (?:charged|getting|refunded|waiting|expecting)|expect|hear|see|look (?:out|forward)|keep an eye out
    |choose|pick the|be (?:paying|using))
""")
UNDER_WAY = phrases(
    r"(?:^|'?m |'re |\bam |\bare )(?:send|post|pay|mail|email|return|drop|bring|forward|ship)\w*ing\b"
)
REACH = 400
SHORTEST_ATTRIBUTION = len("Jo: ")


def is_own_promise(text: str, sentence: Span, role: Role) -> bool:
    said = sentence.of(text)
    cues = [*OUR_FUTURE.finditer(text, *sentence)] or [*ANY_FUTURE.finditer(text, *sentence)]
    if role is Role.CUSTOMER and (_owes_us_nothing(said) or not (cues or _is_under_way(said))):
        return False
    if (FORECAST.search(said) and not OUR_FUTURE.search(said)) or (len(cues) == 1 and REWORDING.search(said)):
        return False
    return not cues or not all(_is_hearsay(text, sentence, cue, role) for cue in cues)


def _owes_us_nothing(said: str) -> bool:
    return "?" in said or bool(CHOOSING.search(said) or OWN_PLANS.search(said))


def _is_under_way(said: str) -> bool:
    """A customer's "I'm posting it tomorrow" undertakes something. "I'm calling about my bill" does not."""
    return bool(UNDER_WAY.search(said)) and has_timing(said)


def _is_hearsay(text: str, sentence: Span, cue: re.Match[str], role: Role) -> bool:
    for quotation in QUOTATION.finditer(text, max(0, cue.start() - REACH), cue.end() + REACH):
        if quotation.start() <= cue.start() < quotation.end():
            # A message that is wholly in quotation marks quotes nobody.
            return len(text) - len(quotation[0]) > SHORTEST_ATTRIBUTION
    lead = text[sentence.start : cue.start()]
    is_thrown_back = role is Role.CUSTOMER and THROWN_BACK.search(lead)
    return bool(is_thrown_back or REPORTED.search(lead) or DISOWNED.search(lead))
