"""Decides when an assent takes on a request as work for later, and so is a promise."""

from dataclasses import replace

from ledger.acts import ActionKind
from ledger.extraction.action_kinds import action_kind
from ledger.extraction.clauses import has_timing, untimed
from ledger.extraction.dialogue.asks import QUESTIONS, Ask, Link, Sort
from ledger.extraction.dialogue.replies import REFUSAL, Assent, Reply, content_words
from ledger.extraction.dialogue.reports import claimed_work
from ledger.extraction.dialogue.rescheduling import asked_times
from ledger.extraction.dialogue.thread import Thread
from ledger.extraction.statements import shortened
from ledger.matching.wording import phrases
from ledger.transcript import Role

IN_THIS_EXCHANGE = phrases(r"""
    \? | \b(?:now|moment|sec|second|minute|hold on|bear with|let me|here(?:'s| is| are| you| it)|attached
    |below|need|what|which)\b
""")
LATER = phrases(r"""
    \b(?:later|soon|shortly|asap|afterwards|until|this week|next (?:week|month)|next time|posted|updated
    |in the loop|call (?:me |us )?back)\b
""")
# In "book a table for Friday" the day belongs to the booking, not to the work.
DIARY_VERB = phrases(r"""
    (?:book|reserve|schedule|reschedule|rebook|move|change|cancel|plan|rsvp|find|check (?:the|if)
    |(?:provide|get) an? (?:\w+ )?(?:table|room|ride|taxi|appointment|booking|reservation|ticket|flight)s?)\b
""")
BY = phrases(r"\b(?:by|before|within|tomorrow|tonight)\b")
TAKEN_DOWN = phrases(r"\b(?:noted|understood|got it|very good)\b")
WHOLEHEARTED = phrases(r"""
    \b(?:certainly | absolutely | definitely | course | gladly | by all means | sure thing
    | (?:happy|glad|delighted) to
    | (?:no|not a) (?:problem|bother|trouble|worries) | you got it | right you are | always | you bet)\b
""")
IN_PASSING = phrases(r"""
    (?:provide|give|tell|explain|help|check(?! .*follow up)|look|find|show|search|try|play|book|reserve
    |confirm|repeat)\b
""")
BESIDES = phrases(r"(?:and )?(?:i|we)(?:'ll| will) also\b")
DOUBT = phrases(
    r"\b(?:might|maybe|perhaps|try|see (?:what|if)|difficult|tricky|tight|doubt|depends|unlikely)\b"
)
ANYTHING_ELSE = phrases(r"(?:is there |was there )?anything else\b[^.?!]{0,60}\?")
POLITE = phrases(r"\b(?:please | (?:could|would)(?! i\b) | 'd be | if you can)\b")
DUE = phrases(r"\b(?:by|before|within|until|no later|when|once|as soon as|today|tonight)\b")


def accepted_requests(reply: Reply, thread: Thread) -> list[Ask]:
    """The requests that the reply could be undertaking; none where it undertakes nothing."""
    role, said = thread.turn.role, reply.span.of(thread.turn.text)
    reply = replace(reply, rest=ANYTHING_ELSE.sub("", reply.rest).strip())
    requests = asked_times(thread) or _pending(reply, said, thread)
    backs_off = REFUSAL.search(reply.rest[:60]) or DOUBT.search(reply.rest[:60])
    if not requests or backs_off or claimed_work(reply.rest, role) is not None:
        return []
    if reply.assent is Assent.WILL_DO:
        at_once = IN_THIS_EXCHANGE.search(said) or is_done_at_once(thread)
        return requests if has_timing(said) or any(map(sets_time, requests)) or not at_once else []
    if role is Role.CUSTOMER and not any(BY.search(f"{ask.words} {said}") for ask in requests):
        return []
    if _names_time(reply, said, requests):
        return requests
    agrees = reply.assent >= Assent.OKAY or (role.is_ours and TAKEN_DOWN.search(said) and not reply.rest)
    if (
        not agrees
        or len(requests) > 1
        or _also_asked(requests[0], thread)
        or IN_THIS_EXCHANGE.search(reply.rest)
    ):
        return []
    return requests if _is_for_later(requests[0], reply, thread) else []


def _names_time(reply: Reply, said: str, requests: list[Ask]) -> bool:
    """ "Certainly, first thing Monday", or "Sure, give me until Friday"."""
    if reply.assent >= Assent.OKAY and "?" not in reply.rest and len(content_words(untimed(reply.rest))) < 3:
        said = f"{said} {reply.rest}"
    if any(DIARY_VERB.match(ask.action) for ask in requests) and not DUE.search(said):
        return False
    return has_timing(said) or bool(LATER.search(said))


def is_done_at_once(thread: Thread) -> bool:
    """Whether the very next turn is a tool at work, or the speaker saying that it is done."""
    return any(
        turn.role is Role.TOOL
        or not turn.form.is_text
        or (turn.speaker == thread.turn.speaker and claimed_work(turn.text[:200], turn.role) is not None)
        for turn in thread.following
    )


def sets_time(ask: Ask) -> bool:
    """Whether the ask says when the work is wanted."""
    if ask.sort is not Sort.REQUEST or (DIARY_VERB.match(ask.action) and not DUE.search(ask.words)):
        return False
    return has_timing(ask.words)


def _pending(reply: Reply, said: str, thread: Thread) -> list[Ask]:
    """A mere yes reaches the latest requests. "Will do", or a dated yes, reaches earlier ones too."""
    requests = [ask for ask in thread.put_to_speaker() if ask.action]
    if not requests:
        return _dated_wishes(thread) if thread.turn.role.is_ours else []
    heard = thread.last_heard()
    latest = [ask for ask in requests if ask.by in heard]
    if latest and latest[0].link is not Link.ALSO:
        return _merged(latest)
    answers_question = any(ask.asked and not ask.action for ask in thread.just_asked())
    says_when = reply.assent >= Assent.OKAY and not answers_question and bool(BY.search(said))
    return _merged(requests if reply.assent is Assent.WILL_DO or says_when else latest)


def _dated_wishes(thread: Thread) -> list[Ask]:
    """Polite words with a deadline ask for something, even where the action cannot be made out."""
    return [
        replace(ask, sort=Sort.REQUEST, action=shortened(f"act on the request: {ask.words}"))
        for ask in thread.just_asked()
        if ask.sort in (Sort.DECISION, Sort.REMARK) and POLITE.search(ask.words) and _is_due_by(ask.words)
    ]


def _is_due_by(words: str) -> bool:
    return bool(BY.search(words)) and has_timing(words)


def _merged(requests: list[Ask]) -> list[Ask]:
    """There is one request in "I need the invoice. Could you send it by Friday?"."""
    merged: list[Ask] = []
    for ask in requests:
        about = content_words(ask.action.partition(" ")[2])
        if merged and ask.link not in (Link.ALSO, Link.AND) and about <= content_words(merged[-1].words):
            thing = merged.pop().action.partition(" ")[2]
            ask = replace(ask, action=ask.action.replace(" it", f" {thing}", 1) if not about else ask.action)
        merged.append(ask)
    return merged


def _also_asked(request: Ask, thread: Thread) -> bool:
    return any(ask.sort in QUESTIONS and ask.place != request.place for ask in thread.just_asked())


def _is_for_later(request: Ask, reply: Reply, thread: Thread) -> bool:
    """Without a time, a yes is a promise if it is left at that and the work is not done in passing."""
    if sets_time(request) or LATER.search(request.words):
        return True
    goes_on = any(
        turn.speaker == thread.turn.speaker and not BESIDES.match(turn.text) for turn in thread.following
    )
    if reply.rest or goes_on or is_done_at_once(thread) or IN_PASSING.match(request.action):
        return False
    # A plain yes to a change or a refund approves it, and says nothing of who will do it.
    is_wholehearted = bool(WHOLEHEARTED.search(reply.span.of(thread.turn.text)))
    return is_wholehearted or action_kind(request.action) in (ActionKind.SEND, ActionKind.FOLLOW_UP)
