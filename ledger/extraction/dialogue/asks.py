"""What a sentence leaves for the other side to answer: a request, an offer, a question or a problem."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from ledger.extraction.clauses import has_timing, trimmed
from ledger.extraction.dialogue.offers import continues_offer, offered_actions
from ledger.extraction.dialogue.replies import content_words
from ledger.extraction.dialogue.requests import requested_action
from ledger.extraction.findings import Place
from ledger.extraction.statements import spoken
from ledger.matching.wording import phrases
from ledger.transcript import Role, Span


class Sort(Enum):
    REQUEST = auto()
    OFFER = auto()
    CHECK = auto()
    """ "Shall I proceed?" or "Is that all right?", about whatever was just laid out."""
    DECISION = auto()
    """A question of what to do, whose action is not understood."""
    YES_OR_NO = auto()
    INQUIRY = auto()
    """A question that yes does not answer."""
    PROBLEM = auto()
    REMARK = auto()


QUESTIONS = (Sort.DECISION, Sort.YES_OR_NO)
STATED = (Sort.PROBLEM, Sort.REMARK)


class Link(Enum):
    """How a clause stands to the one before."""

    NONE = auto()
    SAME = auto()
    AND = auto()
    ALSO = auto()


@dataclass(frozen=True, slots=True)
class Ask:
    sort: Sort
    place: Place
    words: str
    action: str = ""
    link: Link = Link.NONE
    asked: bool = False
    approved_in: int | None = None

    @property
    def by(self) -> int:
        """The turn of whoever wants it. An approved offer is a request by the one who approved it."""
        return self.place.turn if self.approved_in is None else self.approved_in


AUXILIARY = "(?:do|does|did|is|are|was|were|have|has|can|could|shall|should|would|will|may)"
JOINT = phrases(r"(?:[,;:] | \s[-–—])\s | \s(?=(?:and|or|plus) )")
NEW_CLAUSE = phrases(rf"""
    (?:[,;:] | \s[-–—])\s(?=(?:and|plus|also|the|my|our|i|we|there|please)\s | or (?:{AUXILIARY}|i|we|you)\s
    | {AUXILIARY} (?:you|i|we)\b)
    | \s(?=(?:and|or) (?:also )?(?:{AUXILIARY} (?:you|i|we|it)|the \w+(?: \w+){{0,3}} (?:is|are|was|were
    |should|must|has|have|needs?|keeps?|\w+n'?t|\w+s)
    |my|our|i|we|someone|there|need|also|please)\b | (?:and )?(?<!and )plus (?:the|my|i)\b)
""")
OPENS_WITH_TIME = phrases(r"(?:and |so )?(?:when|once|if|as soon as|after|before|by|on|tomorrow)\b")
POLITE_IF = phrases(
    r"\b(?:if|whether) (you|someone|somebody) (?:could|can|would|might) (?!like|prefer)(?=\w)"
)
ASIDE = phrases(r"^((?:\S+ ){3,30}?\S+), which (?:is|was|are|will|means|costs|takes)\b[^?]*")
FOR_LATER = phrases(r"\b(?:(?:can|could|would|will) you | please)\b(?!.{0,40}\bif\b)")
ALSO = phrases(r"""
    \b(?:also|plus|as well|too(?=\W*$)|another (?:thing|issue|problem)|one more|other thing|second(?:ly)?
    |third(?:ly)?
    |separately|on top of|additionally|in addition|besides|oh,? and|lastly|finally|while you'?re)\b
    | ^(?:two|[2-5b]\))\W
""")
LISTED = phrases(r"(?:the|my|our) ")
SAME = phrases(r"(?:(?:and|so|but|now) )*(?:it|its|they|that|this|he|she|which|need|so)\b")
QUESTION = phrases(rf"""
    (?:^|, |\b(?:and|or|so|okay|ok|right|hello|hi|um|uh) )(?:{AUXILIARY}(?:n'?t)? (?:you|i|we|it|that|this
    |there|they)
    | (?:is|are|was|does|did|has) (?:the|your|my))\b
""")
OPENS_A_QUESTION = phrases(rf"(?:(?:and|or|so) )?{AUXILIARY}(?:n'?t)? ")
LAYS_OUT_A_CHOICE = phrases(
    r"\b(?:options?|choices?|either|up to you|entitled to|eligible for)\b.{1,200} or "
)
INVITES_A_CHOICE = phrases(
    r"\blet (?:me|us) know (?:if|whether) you(?:'d| would)? (?:want|like|prefer|rather) (?!any).{1,200} or "
)
OF_FACT = phrases(r"\b(?:is|are|was|were|did|does|has|have|had|do you|isn't|right)\b")
OF_PREFERENCE = phrases(r"""
    \b(?:ok(?:ay)?|alright|all right|happy|better|best|want|like|prefer\w*|works?|suits?|fine|easier|rather
    |instead
    |interested|you after|good|going to|keeping|agree\w*|approve\w*)\b
""")
INQUIRY = phrases(r"""
    (?:^|, |\b(?:and|so|okay|ok|to|for|at|in|on|from) )(?:wh(?:at|en|ere|ich|o|y)
    |how)\b(?! about| does that sound)
    | \b(?:you|please) (?:please |kindly |just |also )?(?:tell|give|provide|repeat|spell|describe|specify
    |explain|clarify
    |verify|remind|say|read|let me know (?:wh|how|your|the)\w*|confirm (?:your|the)|share your)\b
""")
TAKING_DETAILS = phrases(r"""
    \b(?:can|could|may) (?:i|we) (?:please |just )?(?:have|get|take|ask)(?: for)? (?:your|the|an? \w+ number)
""")
CHECK = phrases(r"""
    \b(?:(?:is|are|does|would|will) (?:that|this|these|those|it|everything|all)(?: \w+){0,2} (?:correct|right
    |ok(?:ay)?
    |alright|good|work|suit|help|fine|acceptable) | sounds? (?:good|ok) | (?:please|you) confirm
    | yes(?:/| or )no
    | (?:to|i|we) (?:proceed|go ahead|continue|do (?:that|this|so))(?=\W*$| with (?:this|that|these|it))
    | like that\W*$
    | (?:reply|respond|confirm) with)\b | \b(?:ok(?:ay)?|right|alright)\?
""")
MAY_WE = phrases(r"\bis it (?:ok|okay|alright|all right) (?:to|if (?:i|we)) (?!proceed|go ahead|continue)")
COURTESY = phrases(r"""
    \b(?:anything|something) (?:else|more|further) | \b(?:any|have) (?:\w+ )?questions | \bhow (?:can|may) i
    | \byou (?:require|need|want|like) (?:any )?more (?:\w+ )?(?:instructions|information|details?|help)
    | \bhow are you | \bif you (?:need|require) | \bfeel free | \bhesitate | \b(?:further|other) assistance
    | \b(?:please|you|mind) (?:hold|wait)(?:ing)?\b(?! (?:the|my|it|our|off))
    | \b(?:bear with|hang on|hold on|hold the line)\b
""")
TROUBLE = phrases(r"""
    n't\b | \b(?:not|no|never|nothing|cannot|cant|wont|isnt|doesnt|didnt|hasnt|havent|unable|still|again|twice
    |keeps?
    |wrong|incorrect|missing|missed|lost|late|overdue|delayed|down|out|off|dead|stuck|slow|broken?|bad|old
    |faulty|expired?
    |(?:fail|leak|crash|crack|damag|error|block|lock|jam|stopp|declin|reject|bounc|overcharg|duplicat|flicker
    |drip|scratch
    |freez|frozen|misspel|drop|smash|snapp|dent|rattl|tim(?:ed|ing) ?out|timeout|outage|bug|fault|typo
    |mistake)\w{0,4}
    |double|problem with|issue with|trouble|throw\w+|torn|loose|blank|empty|too \w+|[45]\d\ds?)\b
""")
SMALL_TALK = phrases(r"""
    \b(?:no (?:rush|hurry|problem|worries) | i(?:'?m| am) (?:\w+ )?(?:travelling|traveling|away|out(?! of)|off
    |fed up|annoyed|worried|frustrated|disappointed|anxious)
    | (?:couple|few|two|three|several|some|number)(?: of)? (?:\w+ )?(?:problems|things|issues|bits|items
    |requests))\b
""")


def asks_in(text: str, sentence: Place, role: Role) -> list[Ask]:
    asked = sentence.span.of(text).rstrip(' )!"*').endswith("?")
    asks = [
        ask
        for clause in _clauses(text, sentence.span)
        for ask in _asks(_plain(clause.of(text)), Place(sentence.turn, clause), role, asked)
    ]
    said = spoken(sentence.span.of(text))
    is_choice = LAYS_OUT_A_CHOICE.search(said) and all(ask.sort in STATED for ask in asks)
    if role.is_ours and (is_choice or INVITES_A_CHOICE.search(said)):
        return [Ask(Sort.DECISION, sentence, said, asked=asked)]
    if len(asks) > 1 and "and" in asks[-1].words.split():
        # In "A, B, and C" the comma before B stands for "and".
        asks[1:] = [
            replace(ask, link=Link.AND) if ask.link is Link.NONE and LISTED.match(ask.words) else ask
            for ask in asks[1:]
        ]
    return asks


def _plain(clause: str) -> str:
    """The "if" of "I'd be grateful if you could call" is manners, not a condition."""
    return POLITE_IF.sub(r"could \1 ", ASIDE.sub(r"\1", spoken(clause)))


def _clauses(text: str, sentence: Span) -> Iterator[Span]:
    start = sentence.start
    for joint in JOINT.finditer(text, *sentence):
        before = text[start : joint.start()]
        if not (
            NEW_CLAUSE.match(text, joint.start(), sentence.end) or _joins_troubles(before, joint, sentence)
        ):
            continue
        # "When it arrives, could you ..." is one request.
        is_preamble = OPENS_WITH_TIME.match(before) and has_timing(before)
        if not (is_preamble or continues_offer(before, text[joint.end() : sentence.end])):
            yield trimmed(text, Span(start, joint.start()))
            start = joint.end()
    yield trimmed(text, Span(start, sentence.end))


def _joins_troubles(before: str, joint: re.Match[str], sentence: Span) -> bool:
    if joint[0] == " " and not joint.string.startswith("and ", joint.end()):
        return False
    after = joint.string[joint.end() : sentence.end]
    return all(TROUBLE.search(side) and len(content_words(side)) > 1 for side in (before, after))


def _asks(said: str, place: Place, role: Role, asked: bool) -> list[Ask]:
    def ask(sort: Sort, action: str = "") -> Ask:
        return Ask(sort, place, said, action, _link(said), asked)

    if COURTESY.search(said):
        return [ask(Sort.INQUIRY)] if asked else []
    if INQUIRY.search(said) and (asked or role.is_ours) and not _asks_for_later(said):
        return [ask(Sort.INQUIRY)]
    if role is not Role.CUSTOMER and TAKING_DETAILS.search(said):
        return [ask(Sort.INQUIRY)]
    is_check = CHECK.search(said) and not (MAY_WE.search(said) or _asks_for_later(said))
    if role is not Role.CUSTOMER and is_check:
        return [ask(Sort.CHECK)]
    if role is not Role.CUSTOMER and (actions := offered_actions(said, asked)):
        return [ask(Sort.OFFER, action) for action in actions]
    if action := requested_action(said, role):
        return [ask(Sort.REQUEST, action)]
    if said.endswith("?") or QUESTION.search(said) or (asked and OPENS_A_QUESTION.match(said)):
        return [ask(Sort.YES_OR_NO if _is_factual(said) else Sort.DECISION)]
    if SMALL_TALK.search(said) or not (content := content_words(said)):
        return []
    if TROUBLE.search(said):
        return [ask(Sort.PROBLEM)]
    return [ask(Sort.REMARK)] if len(content) > 1 else []


def _is_factual(question: str) -> bool:
    return bool(OF_FACT.search(question)) and not OF_PREFERENCE.search(question)


def _asks_for_later(said: str) -> bool:
    return bool(FOR_LATER.search(said)) and has_timing(said)


def _link(said: str) -> Link:
    if ALSO.search(said):
        return Link.ALSO
    if SAME.match(said):
        return Link.SAME
    return Link.AND if said.lower().startswith(("and ", "and, ")) else Link.NONE
