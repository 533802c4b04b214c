"""Finds what the "it" of a vague promise could be."""

from dataclasses import dataclass, replace

from ledger.acts import ActionKind
from ledger.extraction.action_kinds import action_kind
from ledger.extraction.dialogue.asks import Ask, Link, Sort
from ledger.extraction.dialogue.replies import WILL_DO, content_words
from ledger.extraction.dialogue.thread import Thread
from ledger.extraction.statements import shortened
from ledger.extraction.verbs import is_imperative
from ledger.matching.subjects import identifiers
from ledger.matching.wording import phrases
from ledger.transcript import Role

OWN_SUBJECT = 6
"""After more content words than this, the "it" of "I'll update it" is something in the speaker's own turn."""

IT = r"""(?:(?:all (?:of )?|both (?:of )?)?(?:it|that|this|them|those|these)(?: one| all| both| two)? | one
    | both | everything | things
    | (?:the|this|that) (?:issue|problem|matter|request|rest|needful|necessary) | something | so)"""
PARTICLES = r"""(?: (?:out|up|over|off|through|along|across|in|on|back|right|away|again|properly|done|happen
    |going|moving|ready|\w+ly
    |to|for|next|this|week|today|tonight|tomorrow|\w+day|morning|afternoon|evening))*"""
POINTS_BACK = phrases(
    rf"(?P<verb>\S+(?: \S+){{0,3}}?) (?P<it>{IT}){PARTICLES}(?:,? and (?:follow up|give an update|confirm))?"
)
ANY_DEED = phrases(r"""
    take care of | handle | deal with | sort(?: out)? | see (?:to|about) | do
    | (?:get|be|jump|hop|crack)(?: \w+)? (?:on|onto|to)
    | attend to | action | arrange | fix | resolve | address | work on | make | finish | complete | tackle
    | pick(?: up)? | put
    | organi[sz]e | process | get | have | take(?: on)? | look after | straighten | set | start(?: on)?
    | prioriti[sz]e | square
    | have a (?:go|crack|stab) at | rectify | correct | remedy | manage | own | knock | wrap
    | follow through on | clear | do something about
""")
PURSUING = phrases(r"follow up (?:on|about) | chase(?: up)?")
SEEKING = ("find", "locate", "search")
PASSING_ON = phrases(r"escalate | raise | flag | report | log")
SEVERAL = phrases(r"\b(?:both|all|them|those|these|everything)\b")
NO_OBJECT = phrases(r"investigate(?: further)? | (?:take|have) a look | dig in | look | check")
LEAD_IN = phrases(r"^(?:(?:and|also|plus|oh|so|but|hi|hello|hey|first|firstly|second|secondly|well|yes),? )+")
SEES_IT_DONE = phrases(rf"""
    (?:make sure|ensure|see to it|see)(?: that)? {IT}(?:'?s| is| are| gets?| will(?: be| get)?)?(?: all)?
    \s(?:done|sorted|fixed|handled|resolved|happens?|dealt with|taken care of|seen to|addressed|actioned
    |put right)(?: out)?
    | (?:have|get|ask|put) (?:someone|somebody|the \w+)(?: to)? (?:on|sort|fix|handle|do|deal with|see to
    |take care of) {IT}(?: out)?
    | take {IT} from here | get (?:cracking|started|going) | run with {IT} | take (?:ownership|charge) of {IT}
    | make sure of {IT}
    | see that you do | do | sort | fix | handle | take {IT} care of | (?:deal {IT} with | see {IT}(?: to)?
    | get {IT} (?:over the line|under way|squared away)){PARTICLES}
    | (?:take care of|handle|deal with|sort|see to|arrange|organi[sz]e|address|resolve
    |fix) {IT}(?: out)?\s(?:for|by|before|with|in|on|at|as|during|after|first)\b.*
""")
BACKGROUND = phrases(r"(?:(?:hi|hello|so|well),? )*(?:i|we|just|you|\w+ing)\b")
CONSEQUENCE = phrases(
    r"(?:i|we|nobody|no one) (?:can'?t|cannot|can not|can no|can(?= get)|\w+ tried)\b | i've tried"
)
NAMES_A_THING = phrases(r"\b(?:the|my|our|an?) (?!things?|stuff|list|rest)")
FURTHER_THING = phrases(r",? and (?=(?:an?|the|my|our|some|no) ) | \snor\s | , (?=(?:an?|the) .* and )")
FURTHER_STEP = phrases(r"(?:,? (?:and|or) (?:also |then )?|, )(?=(?:\w+ )?(?:an?|the) \w | \w+ (?:me|us)\b)")


@dataclass(frozen=True, slots=True)
class Reference:
    """A statement's verb, such as "look into", which is "" where it could mean any deed at all."""

    verb: str
    plural: bool = False


def reference_in(statement: str) -> Reference | None:
    """How the statement points back at something, unless it stands by itself."""
    if NO_OBJECT.fullmatch(statement):
        return Reference("investigate")
    is_bare = WILL_DO.search(statement) and not content_words(WILL_DO.sub("", statement))
    if is_bare or SEES_IT_DONE.fullmatch(statement):
        return Reference("", bool(SEVERAL.search(statement)))
    if not (found := POINTS_BACK.fullmatch(statement)):
        return None
    verb = "" if ANY_DEED.fullmatch(found["verb"]) else found["verb"]
    verb = "look at" if verb == "look" else verb
    return Reference(verb, bool(SEVERAL.search(found["it"]))) if len(content_words(verb)) <= 2 else None


def antecedents(reference: Reference, thread: Thread, said_before: str) -> list[Ask]:
    """The things that could be meant, oldest first, each with the statement that it would give."""
    found = [part for matter in _fitting(reference.verb, thread.put_to_speaker()) for part in _parts(matter)]
    own = content_words(said_before)
    mentioned = [ask for ask in found if own & content_words(ask.action or ask.words)]
    if reference.verb and len(found) > 1 and len(mentioned) != 1 and len(own) > OWN_SUBJECT:
        return []
    chosen = mentioned if len(mentioned) == 1 else found
    if thread.turn.role is Role.CUSTOMER:
        chosen = [ask for ask in chosen if ask.action]
    return [replace(ask, action=_statement(reference.verb, ask)) for ask in chosen]


def _fitting(verb: str, asks: list[Ask]) -> list[Ask]:
    """The matters that the verb could apply to: one looks into a problem, and sends what was asked for."""
    matters = _matters(asks)
    if not verb:
        return matters or _latest_remarks(asks)
    kind = action_kind(f"{verb} it")
    if (kind is ActionKind.INVESTIGATE and verb not in SEEKING) or PURSUING.fullmatch(verb):
        inquiries = [ask for ask in asks if not ask.action or action_kind(ask.action) is kind]
        return _matters(inquiries) or matters or _latest_remarks(asks)
    if PASSING_ON.fullmatch(verb) and len(matters) == 1:
        return matters
    turns = {ask.by for ask in matters if ask.action and _same_deed(verb, ask.action, kind)}
    wanted = [ask for ask in matters if ask.by in turns and _is_wanted(verb, ask, kind)]
    is_list = any(ask.link in (Link.ALSO, Link.AND) for ask in matters[1:])
    return wanted or (matters if is_list and kind is not ActionKind.FOLLOW_UP else [])


def _parts(ask: Ask) -> list[Ask]:
    """ "Fix the tap and replace the lock" is two things, and so is "a leak and a broken lock"."""
    if not ask.action:
        return [replace(ask, words=part) for part in FURTHER_THING.split(ask.words) if content_words(part)]
    first, *others = FURTHER_STEP.split(ask.action)
    verb = first.partition(" ")[0]
    actions = [
        first,
        *(f"{verb} {other}" if other.startswith(("a ", "an ", "the ")) else other for other in others),
    ]
    if not all(is_imperative(action.partition(" ")[0]) for action in actions):
        return [ask]
    return [replace(ask, action=action) for action in actions]


def _is_wanted(verb: str, ask: Ask, kind: ActionKind) -> bool:
    """In "Send the contract, plus the invoices" the second thing has no verb of its own."""
    return _same_deed(verb, ask.action, kind) if ask.action else ask.sort is Sort.REMARK


def _same_deed(verb: str, action: str, kind: ActionKind) -> bool:
    return action.startswith(verb) or (kind is not ActionKind.FOLLOW_UP and action_kind(action) is kind)


def _matters(asks: list[Ask]) -> list[Ask]:
    """Group the asks into separate matters, each shown by its request if it has one."""
    matters: list[Ask] = []
    for position, ask in enumerate(asks):
        following = asks[position + 1] if position + 1 < len(asks) else None
        if ask.sort in (Sort.REMARK, Sort.DECISION) and not _is_listed(ask, following):
            continue
        if not matters or _is_separate(ask, matters[-1]):
            matters.append(ask)
        elif ask.action:
            matters = [*_outlasting(ask, matters), ask]
    return matters


def _is_listed(remark: Ask, following: Ask | None) -> bool:
    """A complaint in words that we do not know still shows by its place in a list."""
    if remark.link in (Link.ALSO, Link.AND):
        return True
    if following is None or remark.link is Link.SAME:
        return False
    return following.link in (Link.ALSO, Link.AND) and not BACKGROUND.match(remark.words)


def _is_separate(ask: Ask, last: Ask) -> bool:
    if ask.link is Link.ALSO:
        return True
    about = content_words(ask.words)
    overlap = about & content_words(last.words)
    has_own_subject = ask.link is Link.AND and len(about) > 3
    if ask.link is Link.SAME or (ask.action and reference_in(ask.action) and not has_own_subject):
        return False
    if ask.link is Link.AND:
        return not (overlap and ask.action and not last.action)
    if ask.action:
        return bool(last.action) and last.by == ask.by and (len(overlap) < 2 or ask.approved_in is not None)
    if (
        identifiers(ask.words)
        and identifiers(last.words)
        and not identifiers(ask.words) & identifiers(last.words)
    ):
        return not last.action
    return not overlap and not (last.action and last.by == ask.by)


def _outlasting(request: Ask, matters: list[Ask]) -> list[Ask]:
    """A request says what to do about the problem before it, and moves on from earlier turns."""
    return [matter for matter in matters[:-1] if matter.by == request.by]


def _latest_remarks(asks: list[Ask]) -> list[Ask]:
    latest = [ask for ask in asks if ask.by == asks[-1].by and ask.link is not Link.SAME]
    return [ask for ask in latest if FURTHER_THING.search(ask.words) or _names_a_thing(ask.words)]


def _names_a_thing(remark: str) -> bool:
    return bool(NAMES_A_THING.search(remark)) and not BACKGROUND.match(remark)


def _statement(verb: str, ask: Ask) -> str:
    if ask.sort is Sort.DECISION:
        return shortened(f"{verb or 'act on'} the request: {ask.words}")
    if not ask.action:
        return shortened(f"{verb or 'resolve'} the problem: {LEAD_IN.sub('', ask.words)}")
    if verb and action_kind(f"{verb} it") is not action_kind(ask.action) and not ask.action.startswith(verb):
        return shortened(f"{verb} the request: {ask.action}")
    return ask.action
