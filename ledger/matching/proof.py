"""Telling words that could show something was done from words that only say so."""

import re

from ledger.acts import ActionKind
from ledger.matching.wording import phrases, words

WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
EMPTY_WORDS = words("""
    a again ah alright all already am and appreciate appreciated are awesome been brilliant bye care cheers
    closed complete completed confirmed cool course day did do done excellent fantastic fine finished fixed
    for from good goodbye got great handled has have hello help hi i i'm i've is it it's its just k kk lot
    lovely many marked me much my nice no noted now of oh ok okay on perfect please problem resolved right
    sent set so solved sorted sounds status super sure taken thank thanks that that's thats the this thx
    ticket too ty understood very was we we've well will wonderful worries yeah yep yes you you're your yup
""")
ENCLOSURE = phrases(r"https?:// | \b(?:attach(?:ed|ing|ment)|enclosed)\b")
DELIVERY = phrases(r"\b(?:here(?: is| are|'s| it is| you go| they are) | see below | as follows)\b")
ANSWER = phrases(r"""
    \b(?:as promised | following up | (?:getting|coming|circling) back | (?:an|quick|the) update
    | update(?::| on) | heard back | root cause | the cause | caused by | turn(?:s|ed) out | traced
    | (?:i|we)(?:'ve| have)? found)
""")
RECEIPT = phrases(r"""
    \b(?:got | received | arrived | came (?:through|in) | landed | showed up | turned up | (?:can|do) see
    | i see | (?:is|are|'s) (?:back|working) | works (?:now|again|fine) | went through
    | thanks? (?:you )?for sending)\b
""")
NOT_YET = phrases(r"""
    \? | n't\b | 'll\b
    | \b(?:no|not|never|nothing|cannot|will|would|once|when|if|until|yet|still|waiting|hope|wrong)\b
""")


def says_nothing(text: str, names: str = "") -> bool:
    """True for a bare "done", "ok" or "thanks, Dana", however it is put."""
    ignored = EMPTY_WORDS | set(WORD.findall(names.casefold()))
    return all(word.replace("’", "'") in ignored for word in WORD.findall(text.casefold()))


def delivers(text: str, action: str) -> bool:
    """Whether a message could itself be what was promised. Money and changes can only be pointed to."""
    if ENCLOSURE.search(text):
        return True
    if action in (ActionKind.REFUND, ActionKind.CHANGE):
        return False
    answers = action in (ActionKind.FOLLOW_UP, ActionKind.INVESTIGATE) and ANSWER.search(text)
    return bool(answers or DELIVERY.search(text))


def acknowledges_receipt(sentence: str) -> bool:
    return bool(RECEIPT.search(sentence)) and not NOT_YET.search(sentence)


def could_show(text: str) -> bool:
    """A quick look at whether a message could deliver anything, or acknowledge it."""
    return any(cue.search(text) for cue in (ENCLOSURE, DELIVERY, ANSWER, RECEIPT))
