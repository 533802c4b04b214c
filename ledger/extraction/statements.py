"""Turns the words of a promise, request or offer into a short imperative: "send the roadmap"."""

import re
from functools import lru_cache

from ledger.acts import ActionKind
from ledger.extraction.action_kinds import KIND_OF_VERB, LIGHT_VERBS, action_kind
from ledger.extraction.deadlines import without_timing
from ledger.extraction.rewording import OURS, reworded
from ledger.extraction.verbs import base_form, is_gerund, is_imperative, is_past
from ledger.matching.wording import phrases, words

LONGEST = 120

HESITATION = phrases(r"""
    (?<![\w-])(?:u[hm]+ | erm* | ah+ | hmm+
    | (?<!let )(?<!if )(?<!do )(?<!letting )you know(?! (?:wh|how|if)))
    (?![\w-]),? ? | \*\* | \[(?:inaudible|crosstalk|unintelligible|pause|noise)\] ?
""")
MID_PHRASE_PAUSE = phrases(
    r"\b(an?|the|your|our|by|to|at|of|for|with|before|within|until|next|will|\w+'ll)"
    r",(?= (?:u[hm]+|erm?|ah+)\b)"
)
STUTTER = phrases(r"\b([a-z']{1,12})(?: \1\b(?![-@]))+")
FUTURE = r"""(?:'ll | (?:(?<=\byou)|(?<=\bit)|(?<=\bthat)|(?<=\bthey))ll | \b(?:will?|shall|ll)
    | (?:'?m|'?re|'s|\b(?:am|are|is))(?: \w+ly| just| also)? (?:going to|gonna))"""
OUR_FUTURE = phrases(rf"""
    (?<!what )\b(?:(?:i|we)(?: \w+ly| also| just| then)? ?{FUTURE} | ill | let me | lemme | allow me to
    | (?<!as )well(?= (?:be|get|send|have|give|call|ring|text|email|post|put|let|pop|refund
    |book)\b))\b(?! do is\b)
""")
OUR_PLAN = phrases(r"""
    \b(?:i|we)(?:'?m|'?re| am| are|'d)? (?:(?:promise|plan|planning|intend|hope|hoping|aim|aiming|expect|need
    |want|like
    |undertake|about|have) to | should | can | could | might | may | would | must)\b | \blet's
""")
ANY_FUTURE = phrases(rf"{FUTURE}\b | \b(?:should|can expect to)\b | \b(?:is|are)(?= being\b)")
PROGRESSIVE = phrases(r"""
    (?:^|[,:–—-] |\b(?:i'?m|i am|we'?re|we are|while (?:i|we)) )(?:(?:just|now|also|currently|still) )?
    (?=(\w+))
""")
PLAIN_PRESENT = phrases(r"(?:(?:ok|okay|yes|sure),? )?(?:i|we) (?!have\b|do\b|get\b)(\w+)")
"""Many who learnt English late write "I send you the invoice tomorrow"."""
ON_ITS_WAY = phrases(
    r" (?:is |are )?(?:(?:in)?coming(?: your way)?|to (?:come|follow)|go(?:es|ing)? out|on (?:its|the) way)\b"
)
BOUNDARY = phrases(r"""
    [,;:]\s | \s[-–—]+\s | — | \b(?:meaning|means|and|but|so|then|that(?= (?:the|your|our|it|you|an?)\b)|okay
    |ok|yep|yes|yeah|sure|assured|note|advised)\s
""")
PREAMBLE = phrases(r"""
    ^(?:(?:just|also|then|now|first|still|please|kindly|maybe|go ahead and
    |(?:make|be) sure (?:to|(?:that )?(?:i|we))
    |try (?:to|and)|(?:can|could) you|do (?:my|our) best to|be able to|have to|of course|for sure|go and
    |proceed to|continue to|like
    |help (?:me|us|you)(?: to)?(?! with)|(?!(?:ap|re|sup|com)ply)[a-z]+ly),? )+
""")
AFTERTHOUGHT = phrases(r"""
    [;?!] | \.(?:\s|$) | :(?:\s|$) | \s[-–—]+\s | — | \s(?:because|since|so|but|in case|unless
    |as (?:i|we|it|you|they))\s | ,?\s(?:because|but|and|or)$
    | ,\s(?:which|as|though|ok|okay|thanks|thank you|if|no|sorry|i|we|you|it|that)\b
    | \sand (?:then )?(?:i|we|you|it|they|that)(?:'\w+| will| can| should)\b | \s(?:is there )?anything else\b
    | \sand (?:cannot|can'?t|won'?t)\b | (?<!\bto)(?<!\ba)\sthank you\b
""")
PADDING = phrases(r"""
    ,? \b(?:for (?:you|me|us) | right (?:now|away) | straight away | now | immediately | please
    | as well(?! as) | too$
    | instead(?! of) | either way | on (?:your|my|our) behalf | with (?:my|our) apologies | sorry\b.*
    | from (?:us|me) | would you | will you | actually | honestly | myself | personally | though | asap
    | shortly | at all | thanks | then$ | today$)(?![\w'-])
""")
# Pictures, and the codes that Slack exports in their place.
EMOJI = re.compile(
    r"[\U0001f000-\U0001faff\u2600-\u27bf\ufe0f\u200d]|(?<![\w:])(?::[a-z+-][\w+-]{0,40}:)+(?!\w)"
)
BRACKETS = re.compile(r" ?\([^()]{0,200}\)")
IDENTIFYING = re.compile(r"[^,:]{0,30}\d[^,:]{0,12}")
NOUN_PHRASE = phrases(r"\b(?:an?|the|your) (?:(?!an? |the |your ).)*$")
FINAL_AMOUNT = re.compile(r"[$£€][\d,.]{1,15}$")
RELATIVE = phrases(r"\b(?:amount|total|price|sum|refund|items?|one) you ?$")
CAUSATIVE = phrases(r"(?:have|get) (?!an? look)")
RECEIVING = phrases(r"(?:be )?(?:receiv(?:e|ing)|get(?:ting)?|have|be sent|be e-?mailed) ")
SUPPLYING = {ActionKind.REFUND: "issue", ActionKind.CHANGE: "make", ActionKind.FOLLOW_UP: "arrange"}
HEARING = phrases(r"hear | be (?:hearing|contacted|notified|updated|informed)")
A_CALL = phrases(r"^send an? (?:phone )?call(?:[ -]?back)?\b")
ARRIVING = phrases(r"be (?:with you|in your|on its way|there) | arrive | reach you | follow$ | go out | ship")
DETERMINERS = words("a an the your our my this that these those their his her some")
PRONOUNS = words("it someone somebody one they he she everything both all each any")
PEOPLE = phrases(r"""
    \b(?:team|someone|somebody|colleagues?|engineers?|technicians?|agents?|managers?|specialists?|department
    |staff
    |drivers?|advis[eo]rs?|supervisors?|representatives?|support|billing|they|he|she|one of)\b
""")


@lru_cache(maxsize=256)
def spoken(text: str) -> str:
    """The text on one line, without hesitations and stutters."""
    unbroken = MID_PHRASE_PAUSE.sub(r"\1", " ".join(text.split()))
    return STUTTER.sub(r"\1", HESITATION.sub("", unbroken))


def statement(clause: str) -> str:
    """The action that a promise undertakes, less its timing. Words that fit no pattern are kept as said."""
    return stated_action(clause) or shortened(spoken(clause).rstrip(".!"))


def stated_action(clause: str) -> str:
    plain = spoken(EMOJI.sub(" ", clause))
    said = BRACKETS.sub(lambda found: found[0] if IDENTIFYING.fullmatch(found[0]) else "", plain)
    return _action(without_timing(said)) or _action(said)


def imperative(predicate: str) -> str:
    """Tidy the words from a verb onwards, such as those after "could you"."""
    action = PREAMBLE.sub("", predicate.strip(" ,"))
    action = PADDING.sub("", AFTERTHOUGHT.split(action, maxsplit=1)[0]).strip(' ,.-–—…"”')
    verb, _, rest = action.removeprefix("be ").partition(" ")
    if is_gerund(verb) and not action.endswith("ing be"):
        action = f"{base_form(verb)} {rest}".strip()
    action = action[:1].lower() + action[1:]
    return shortened(_without_causative(reworded(action)))


def active(subject: str, predicate: str) -> str:
    """The imperative of a passive: "your refund", "paid in cash" gives "pay the refund in cash"."""
    participle, _, rest = PREAMBLE.sub("", predicate).partition(" ")
    verb = base_form(participle.strip(".,!"))
    second, _, after = rest.removeprefix("and ").partition(" ")
    if verb and rest.startswith("and ") and is_past(second):
        verb, rest = f"{verb} and {base_form(second)}", after
    return imperative(f"{verb} {_lowered(subject)} {rest}") if verb else ""


def _action(said: str) -> str:
    if cue := OUR_FUTURE.search(said):
        return imperative(said[cue.end() :])
    if futures := [cue for cue in ANY_FUTURE.finditer(said) if not RELATIVE.search(said[: cue.start()])]:
        actions = (
            _with_subject(subject_of(said[: cue.start()]), PREAMBLE.sub("", said[cue.end() :].strip()))
            for cue in futures
        )
        return next(filter(None, actions), "")
    if cue := OUR_PLAN.search(said):
        return imperative(said[cue.end() :])
    for cue in PROGRESSIVE.finditer(said):
        if is_gerund(cue[1]) or (cue[0].lower().startswith("while") and is_imperative(cue[1])):
            return imperative(said[cue.start(1) :])
    if coming := ON_ITS_WAY.search(said):
        return imperative(f"send {_lowered(subject_of(said[: coming.start()]) or 'it')}")
    if said.lower().startswith("expect "):
        return imperative("send" + said[len("expect") :])
    if (cue := PLAIN_PRESENT.match(said)) and (cue[1] in KIND_OF_VERB or cue[1] in LIGHT_VERBS):
        return imperative(said[cue.start(1) :])
    # The second half of "I'll refund the fee and send a label".
    return imperative(said) if said.partition(" ")[0] in KIND_OF_VERB else ""


def obtaining(thing: str) -> str:
    """What to do about a wish for `thing`: "issue a refund" for "a refund", "fix it" for "it fixed"."""
    action = imperative(f"get {thing}")
    if not action.startswith("get "):
        return action
    wanted = action.removeprefix("get ")
    return f"{SUPPLYING.get(action_kind(f'arrange {wanted}'), 'provide')} {wanted}"


def subject_of(lead: str) -> str:
    """The noun phrase that ends `lead`, the words before a verb."""
    *earlier, subject = BOUNDARY.split(lead)
    subject = subject.strip()
    if earlier and subject.lower() in ("which", "who"):
        noun = FINAL_AMOUNT.search(earlier[-1]) or NOUN_PHRASE.search(earlier[-1])
        return re.sub(r" is (?:indeed )?", " of ", noun[0]) if noun else ""
    return "you" if subject.lower().endswith(" you") else subject


def _with_subject(subject: str, predicate: str) -> str:
    if subject.lower() in ("i", "we") or not any(map(str.isalnum, subject)):
        return imperative(predicate)
    if subject.lower() in ("you", "u"):
        return _for_the_listener(predicate)
    verb, _, rest = predicate.partition(" ")
    if verb in ("be", "being", "get") and _is_passive(rest):
        return active(subject, rest)
    if ARRIVING.match(predicate) and not PEOPLE.search(subject):
        return imperative(f"send {_lowered(subject)}")
    if PEOPLE.search(subject) or (verb in KIND_OF_VERB and subject.lower() not in ("it", "that", "this")):
        return shortened(f"have {_whose(subject)} {imperative(predicate)}")
    if verb == "be" and rest.startswith(("ready", "available", "live", "in place", "up", "back")):
        return imperative(f"have {_lowered(subject)} {rest}")
    return imperative(f"ensure that {_lowered(subject)} will {predicate}")


def _for_the_listener(predicate: str) -> str:
    """What we do so that "you will" receive, hear or be refunded."""
    if receiving := RECEIVING.match(predicate):
        action = imperative(A_CALL.sub("call back", f"send {predicate[receiving.end() :]}"))
        return action.replace("send", "issue", 1) if action_kind(action) is ActionKind.REFUND else action
    if HEARING.match(predicate):
        return "follow up"
    verb, _, rest = predicate.partition(" ")
    return active("you", rest) if verb == "be" and _is_passive(rest) else ""


def _is_passive(after_be: str) -> bool:
    # Many write "will be send".
    word = PREAMBLE.sub("", after_be).partition(" ")[0].strip(".,!")
    return is_past(word) or word in ("send", "refund", "process", "deliver", "credit")


def _without_causative(action: str) -> str:
    """ "have the lens replaced" gives "replace the lens"."""
    if not (opening := CAUSATIVE.match(action)):
        return action
    thing = action[opening.end() :].split()
    for position, word in enumerate(thing[1:7], 1):
        if word in ("to", "and", "of", "on", "with", "if", "who", "whoever"):
            break
        follows_noun = thing[position - 1] not in DETERMINERS or thing[position - 1] in (
            "that",
            "this",
            "those",
        )
        ends_phrase = (
            position + 1 == len(thing) or len(thing[position + 1]) < 5 or thing[position + 1] == "before"
        )
        if is_past(word) and base_form(word) != word and follows_noun and ends_phrase:
            verb = base_form(word)
            return " ".join([verb, *thing[:position], *thing[position + 1 :]])
    return action


def _whose(subject: str) -> str:
    return OURS.sub("the", _lowered(subject))


def _lowered(subject: str) -> str:
    first = subject.partition(" ")[0].lower()
    common = first in DETERMINERS or first in PRONOUNS
    return subject[0].lower() + subject[1:] if common or base_form(first) else subject


def shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LONGEST else text[:LONGEST].rsplit(" ", 1)[0].rstrip(",") + "…"
