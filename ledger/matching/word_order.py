"""Bringing the verb to the front, so that "Your order will be cancelled" reads like "cancel your order"."""

from ledger.matching import deeds
from ledger.matching.wording import phrases, words

AUXILIARY = phrases(r"""
    (?:'(?:ll | ve | m | re | s(?= been| being| \w+ed\b))
    | \b(?:will | shall | has | have | is | are | am | was | were))\s
""")
LEAD_IN = phrases(r"""
    ^(?:(?:i | we | they | will | be | been | being | also | just | now | then | already | let me | try to
    | going to | (?:go|going|gone|went) ahead and | (?:make sure|ensure)(?: that)? | (?!\w*ply)\w+ly),? )+
""")
PASSIVE = phrases(r"\b(?:be | been | is | are | was | were)\b")
RECEIVING = phrases(r"^(?:get | getting | receive | receiving)\s")
OBJECT_OPENERS = words("a all an any both everything her him his it my our that the their them this you your")
AFTER_A_VERB = OBJECT_OPENERS | words("back out up")
SUBORDINATORS = words("because how if once so that until what when where whether which who why")


def verb_first(text: str) -> str:
    """Text that is not understood, such as any in another language, keeps its order."""
    text = LEAD_IN.sub("", text.strip().rstrip(".!"))
    auxiliary = AUXILIARY.search(text)
    if not auxiliary or not _is_subject(subject := text[: auxiliary.start()].strip()):
        # "Order cancelled" does without one.
        subject, _, last = text.rpartition(" ")
        is_terse = deeds.is_past(last) and deeds.verb_of(last) and not _opens_with_a_verb(text)
        return f"{last} {subject}" if is_terse and _is_subject(subject) else text
    said = LEAD_IN.sub("", text[auxiliary.end() :])
    verb, _, rest = said.partition(" ")
    if subject.lower() == "you":
        return RECEIVING.sub("send ", said)
    if deeds.is_past(verb.lower()) and PASSIVE.search(text[auxiliary.start() : len(text) - len(said)]):
        return f"{verb} {subject} {rest}"
    if auxiliary[0].lower().startswith(("will", "shall")) and _is_money(subject):
        # Whether the refund "will reach you" or "will show on your statement".
        return f"issue {subject}"
    if not deeds.verb_of(verb.lower().rstrip(",")):
        return text
    is_the_doer = _is_followed_by(OBJECT_OPENERS, said) and not any(map(str.isdigit, subject))
    return said if is_the_doer else f"{verb} {subject} {rest}"


def _is_subject(text: str) -> bool:
    """What precedes "is" in "check whether it is paid" is none."""
    is_a_clause = _opens_with_a_verb(text) and _is_followed_by(AFTER_A_VERB, text)
    return not is_a_clause and SUBORDINATORS.isdisjoint(deeds.tokens(text)[1:])


def _is_money(subject: str) -> bool:
    named = [word for word in deeds.first_phrase(deeds.tokens(subject)) if deeds.nouns([word])]
    return bool(named) and deeds.deed_of(named[-1]) in deeds.MONEY


def _opens_with_a_verb(text: str) -> bool:
    return any(map(deeds.verb_of, deeds.tokens(text)[:1]))


def _is_followed_by(openers: frozenset[str], text: str) -> bool:
    return any(word in openers or word[0].isdigit() for word in deeds.tokens(text)[1:2])
