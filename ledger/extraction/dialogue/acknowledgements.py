"""Resolves a short yes to what it answers, or asks where that could be several things."""

from collections.abc import Sequence
from dataclasses import replace

from ledger.acts import Act, Reason
from ledger.extraction.dialogue.asks import QUESTIONS, Ask, Sort
from ledger.extraction.dialogue.replies import REFUSAL, THANKS, Assent, Reply, content_words
from ledger.extraction.dialogue.requests import requested_action
from ledger.extraction.dialogue.thread import Thread
from ledger.extraction.findings import Candidate, Move, Question
from ledger.extraction.statements import ANY_FUTURE, imperative
from ledger.matching.wording import phrases

MOST_CANDIDATES = 5
ACTIONS = (Sort.REQUEST, Sort.OFFER)
ALL_OF_THEM = phrases(r"\b(?:both|all (?:of|three|that|those)|to all|everything|each)\b")
ORDINALS = (
    (phrases(r"\b(?:the first|former|option (?:1|one|a))\b"), 0),
    (phrases(r"\b(?:the second|option (?:2|two|b))\b"), 1),
    (phrases(r"\b(?:the last|latter)\b"), -1),
)
CHOICE = phrases(r"\b(?:prefer|like|want|rather|suits?|best|be)\b.{1,200} or ")
EITHER_OR = phrases(r" or (?!not\b|so\b|two\b|any)")
OPENS_WITH_OR = phrases(r"(?:or|alternatively|otherwise)\b")
ANOTHER_OFFER = phrases(r"\b(?:also|or|alternatively|otherwise|instead|if you)\b")
READ_BACK = phrases(
    r"^(?:so|and|just|ok|okay|right)\b | \d | \b(?:confirm|you said|you mean|i take it|i assume)\b"
)
GO_AHEAD_WITH = phrases(r"\b(?:(?:go ahead|proceed) (?:with|on) | ^(?:to|on|with|for) | approved? )(?=\w)")


def acknowledge(reply: Reply, thread: Thread) -> list[Move | Question]:
    heard = Move(Act.ACKNOWLEDGEMENT, reply.span)
    if reply.assent < Assent.OKAY:
        return [heard] if reply.assent else []
    options = _options(reply, thread)
    if chosen := _chosen(reply, options, thread):
        _settle(chosen, options, thread)
        return [_answer(reply, ask) for ask in chosen]
    if reply.assent is Assent.YES and (action := _spelled_out(reply, thread)):
        return [Move(Act.APPROVAL, reply.span, action)]
    if not _is_in_doubt(reply, options, thread):
        return [heard]
    candidates = ranked(options or [ask for ask in thread.asks if ask.sort in ACTIONS])
    return [heard, Question(Reason.ACKNOWLEDGEMENT_AMBIGUOUS, reply.span, candidates)]


def ranked(asks: Sequence[Ask]) -> tuple[Candidate, ...]:
    """Actions before questions, and the latest first."""
    order = sorted(asks, key=lambda ask: bool(ask.action))[::-1]
    return tuple(Candidate(ask.place, ask.action or ask.words) for ask in order[:MOST_CANDIDATES])


def _options(reply: Reply, thread: Thread) -> list[Ask]:
    """What a yes could answer here."""
    recent = thread.just_asked()
    actions = _distinct([ask for ask in _offered_before(thread) + recent if ask.sort in ACTIONS])
    questions = [part for ask in recent if ask.sort in QUESTIONS for part in _alternatives(ask)]
    checks = [ask for ask in recent if ask.sort is Sort.CHECK]
    if checks and not (questions or any(ask.asked for ask in actions) or _is_choice(actions)):
        return actions[-1:] or [replace(checks[-1], action=_awaiting(checks[-1], thread))]
    if actions or questions:
        return sorted(_put_directly(actions) + questions, key=lambda ask: (ask.place.turn, ask.place.span))
    if inquiries := [ask for ask in recent if ask.sort is Sort.INQUIRY]:
        return _alternatives(inquiries[-1]) if CHOICE.search(inquiries[-1].words) else []
    if reply.assent is not Assent.YES or _just_promised(thread):
        return []
    waiting = (ask for ask in thread.asks if ask.sort in ACTIONS)
    return _distinct([ask for ask in waiting if thread.turns[ask.by].speaker != thread.turn.speaker])


def _offered_before(thread: Thread) -> list[Ask]:
    """A turn that opens with "Or" keeps the offers before it on the table."""
    heard = thread.last_heard()
    if not (heard and OPENS_WITH_OR.match(thread.turns[heard[-1]].text)):
        return []
    offers = (ask for ask in thread.asks if ask.sort is Sort.OFFER and heard[-1] - 3 <= ask.by < heard[-1])
    return [replace(ask, asked=True) for ask in offers]


def _put_directly(actions: list[Ask]) -> list[Ask]:
    """One thing is asked in "I can resend it. Shall I use the same address?"."""
    if not any(ask.asked for ask in actions):
        return actions
    return [
        ask for ask in actions if ask.asked or ask.sort is Sort.REQUEST or ANOTHER_OFFER.search(ask.words)
    ]


def _alternatives(question: Ask) -> list[Ask]:
    """The choices of "Which would you prefer, a refund or a voucher?"."""
    parts = EITHER_OR.split(question.words)
    return [replace(question, words=part.strip(" ,:?")) for part in parts] if len(parts) > 1 else [question]


def _is_choice(actions: list[Ask]) -> bool:
    return len({ask.place for ask in actions}) < len(actions) or any(
        ask.words.lower().startswith(("or ", "alternatively")) for ask in actions
    )


def _distinct(actions: list[Ask]) -> list[Ask]:
    return list({ask.action if content_words(ask.action) else ask: ask for ask in actions}.values())


def _awaiting(check: Ask, thread: Thread) -> str:
    """What "Shall I proceed?" is about: the speaker's own latest request."""
    requests = [ask for ask in thread.asks if ask.sort is Sort.REQUEST and thread.on_same_side(ask.by)]
    return (
        requests[-1].action
        if requests and "proceed" in check.words.lower().replace("go ahead", "proceed")
        else ""
    )


def _chosen(reply: Reply, options: list[Ask], thread: Thread) -> list[Ask]:
    said = f"{reply.span.of(thread.turn.text)} {reply.rest}"
    if REFUSAL.search(reply.rest[:40]) or (reply.assent is Assent.OKAY and "?" in reply.rest):
        return []
    if len(options) > 1:
        if ALL_OF_THEM.search(said):
            return options
        if picked := [options[position] for pattern, position in ORDINALS if pattern.search(said)]:
            return picked[:1]
    if reply.rest and reply.assent is Assent.YES:
        named = _named(reply.rest, options) or _named(
            reply.rest, [ask for ask in thread.asks if ask.sort in ACTIONS]
        )
        if named:
            return named
    return options if len(options) == 1 else _named(reply.rest, options)


def _named(said: str, options: list[Ask]) -> list[Ask]:
    """The option that shares most words with what was said, if one does."""
    words = content_words(said)
    shared = [len(words & content_words(ask.action or ask.words)) for ask in options]
    best = max(shared, default=0)
    return [options[shared.index(best)]] if best and shared.count(best) == 1 else []


def _settle(chosen: list[Ask], options: list[Ask], thread: Thread) -> None:
    """An approved offer becomes the one thing wanted. A request stays open until it is promised or done."""
    thread.close(ask for ask in options if ask.sort is not Sort.REQUEST)
    if offers := [ask for ask in chosen if ask.sort is Sort.OFFER]:
        thread.close([ask for ask in thread.asks if thread.on_same_side(ask.by)])
        thread.asks += [replace(ask, sort=Sort.REQUEST, approved_in=thread.index) for ask in offers]


def _answer(reply: Reply, ask: Ask) -> Move:
    return Move(Act.APPROVAL if ask.action else Act.ACKNOWLEDGEMENT, reply.span, ask.action, ask.place)


def _spelled_out(reply: Reply, thread: Thread) -> str:
    """The action of "Yes, go ahead with the upgrade", where nobody here proposed it."""
    if REFUSAL.search(reply.rest):
        return ""
    if cue := GO_AHEAD_WITH.search(reply.rest):
        return imperative(f"proceed with {reply.rest[cue.end() :]}")
    return "" if "?" in reply.rest else requested_action(reply.rest.removeprefix("and "), thread.turn.role)


def _is_in_doubt(reply: Reply, options: list[Ask], thread: Thread) -> bool:
    if reply.assent is Assent.WILL_DO or len(content_words(reply.rest)) > 3 or "?" in reply.rest:
        return False
    if options:
        answers_them = any(content_words(reply.rest) & content_words(ask.words) for ask in options)
        return any(ask.sort is not Sort.YES_OR_NO for ask in options) and not (
            answers_them or REFUSAL.search(reply.rest)
        )
    if reply.assent is not Assent.YES or reply.rest or _is_closing(thread) or _just_promised(thread):
        return False
    heard = [thread.turns[index].text.strip() for index in thread.last_heard()[:1]]
    # Without punctuation, or in a read-back, a question need not look like one.
    return all(text.endswith((".", "!")) and "?" not in text and not READ_BACK.search(text) for text in heard)


def _is_closing(thread: Thread) -> bool:
    latest = thread.turns[max(0, thread.index - 2) : thread.index + 1]
    return any(THANKS.search(turn.text) for turn in latest if turn.speaker == thread.turn.speaker)


def _just_promised(thread: Thread) -> bool:
    """A "yes please" to what the other side says it will do changes nothing."""
    heard = thread.last_heard()
    if any(promise.place.turn in heard for promise in thread.promises[-1:]):
        return True
    return any(ANY_FUTURE.search(thread.turns[index].text[-300:]) for index in heard[:2])
