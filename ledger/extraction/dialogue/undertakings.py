"""Gives each undertaking its statement, its deadline and its links to earlier turns."""

from ledger.acts import ActionKind, Kind, Reason
from ledger.extraction.action_kinds import LIGHT_VERBS, action_kind
from ledger.extraction.clauses import condition_of, timed_part, trimmed
from ledger.extraction.deadlines import find_condition, find_deadline
from ledger.extraction.dialogue.acceptances import sets_time
from ledger.extraction.dialogue.acknowledgements import ranked
from ledger.extraction.dialogue.asks import Ask
from ledger.extraction.dialogue.drafts import Draft
from ledger.extraction.dialogue.rejoining import Speech
from ledger.extraction.dialogue.replies import content_words
from ledger.extraction.dialogue.rescheduling import RESCHEDULE, new_time, on_the_same_day
from ledger.extraction.dialogue.thread import Promised, Thread
from ledger.extraction.findings import Calendar, Deadline, Place, Question, Undertaking
from ledger.extraction.statements import shortened
from ledger.matching.subjects import identifiers
from ledger.matching.wording import phrases
from ledger.transcript import Role, Span

SAME_PROMISE = 0.6
"""The share of their subject words that two statements of one promise have in common."""

A_FURTHER_ONE = phrases(r"\b(?:another|a second|the other|an extra|an additional|one more)\b")
AFTER_THE_OBJECT = phrases(r" (?:to|with|on|from|at|in) ")


def undertaking_of(draft: Draft, speech: Speech, thread: Thread, calendar: Calendar) -> Undertaking:
    meant, moved = _settled(draft), _rescheduled(draft, thread)
    repeated = moved or _repeated(draft, thread)
    statement = moved.statement if moved else _statement(draft, meant, repeated)
    deadline, condition = _timing(draft, meant, thread, calendar)
    if repeated:
        deadline = on_the_same_day(deadline, repeated.deadline, thread.turn.at)
    is_rejoined = draft.score.span.end > len(thread.turn.text)
    return Undertaking(
        kind=draft.score.kind,
        span=_in_this_turn(draft.score.span, thread.turn.text),
        statement=statement or draft.statement,
        action=action_kind(statement or draft.statement),
        confidence=draft.score.confidence,
        has_target=bool(statement),
        deadline=deadline,
        condition=condition,
        drawn_from=meant[-1].place if meant else speech.continued if is_rejoined else None,
        restates=repeated.place if repeated else None,
    )


def missing_target(undertaking: Undertaking, draft: Draft, thread: Thread) -> list[Question]:
    """Only a promise that may be ours becomes a task, so only that is worth a question."""
    if undertaking.has_target or not draft.is_promise or thread.turn.role is Role.CUSTOMER:
        return []
    return [Question(Reason.ACTION_TARGET_MISSING, undertaking.span, ranked(draft.meant))]


def remember(undertakings: list[Undertaking], thread: Thread) -> None:
    """Note the promises in the thread, and close the asks that they answer."""
    for each in undertakings:
        if each.kind is not Kind.PROMISE or not each.has_target:
            continue
        asks = thread.put_to_speaker()
        thread.close(ask for ask in asks if ask.place == each.drawn_from or _takes_up(each.statement, ask))
        if not each.restates:
            thread.promises.append(Promised(Place(thread.index, each.span), each.statement, each.deadline))


def _settled(draft: Draft) -> tuple[Ask, ...]:
    means_all = draft.reference is not None and draft.reference.plural
    return draft.meant if len(draft.meant) == 1 or means_all else ()


def _statement(draft: Draft, meant: tuple[Ask, ...], repeated: Promised | None) -> str:
    """The action undertaken, or "" where it cannot be told."""
    if meant:
        return shortened(" and ".join(ask.action for ask in meant))
    if draft.reference and repeated:
        return repeated.statement
    return "" if draft.meant or draft.names_no_deed else draft.statement


def _timing(
    draft: Draft, meant: tuple[Ask, ...], thread: Thread, calendar: Calendar
) -> tuple[Deadline | None, str]:
    """The promise's own deadline or condition, or else those of the request that it takes up."""
    said = timed_part(draft.said)
    deadline, condition = find_deadline(said, thread.turn.at, calendar), condition_of(said)
    if not draft.reference:
        meant = tuple(ask for ask in thread.put_to_speaker() if _takes_up(draft.statement, ask))
    if deadline or condition or not (request := next(filter(sets_time, reversed(meant)), None)):
        return deadline, condition
    asked_at = thread.turns[request.place.turn].at
    return find_deadline(request.words, asked_at, calendar), find_condition(request.words)


def _takes_up(statement: str, ask: Ask) -> bool:
    """Whether the statement names most of what a request asks for, or anything of a problem."""
    wanted = content_words(ask.action or ask.words)
    shared = content_words(statement) & wanted
    return bool(shared) and (not ask.action or 2 * len(shared) > len(wanted) or wanted - shared == _verb(ask))


def _verb(ask: Ask) -> frozenset[str]:
    return content_words(ask.action.partition(" ")[0])


def _in_this_turn(span: Span, text: str) -> Span:
    """A rejoined sentence is cited by the part that this turn holds."""
    return span if span.end <= len(text) else trimmed(text, Span(span.start, len(text)))


def _rescheduled(draft: Draft, thread: Thread) -> Promised | None:
    """The side's latest promise, where the draft or the request that it accepts gives only a new time."""
    if not (draft.is_promise and (earlier := thread.own_promises())):
        return None
    is_moved = new_time(draft.said) or [ask.action for ask in draft.meant] == [RESCHEDULE]
    return earlier[-1] if is_moved else None


def _repeated(draft: Draft, thread: Thread) -> Promised | None:
    """The side's earlier promise that this one says again."""
    if not draft.is_promise or draft.meant:
        return None
    earlier = thread.own_promises()
    if draft.reference:
        fitting = [each for each in earlier if _is_deed(draft.reference.verb, each.statement)]
        return fitting[0] if len(fitting) == 1 else None
    if A_FURTHER_ONE.search(draft.said):
        return None
    return next((each for each in reversed(earlier) if _says_again(draft.statement, each.statement)), None)


def _is_deed(verb: str, statement: str) -> bool:
    """ "I'll send it" may stand for "email the report"."""
    return (
        statement.startswith(verb) or action_kind(f"{verb} it") is action_kind(statement) is ActionKind.SEND
    )


def _says_again(later: str, earlier: str) -> bool:
    """A restatement is of the same thing, in much the same words or in fewer."""
    new, old = _substance(later), _substance(earlier)
    things = [_substance(AFTER_THE_OBJECT.split(each, maxsplit=1)[0]) for each in (later, earlier)]
    if not new or _differ(*things) or _differ(identifiers(later), identifiers(earlier)):
        return False
    if (kind := action_kind(later)) is not action_kind(earlier):
        return False
    # One sum is one refund, however the card that it goes to is named.
    same_sum = kind is ActionKind.REFUND and any(word[0].isdigit() for word in things[0] & things[1])
    return same_sum or new <= old or len(new & old) >= SAME_PROMISE * len(new | old)


def _substance(statement: str) -> frozenset[str]:
    """To send, post or email the estimate is one promise."""
    verb, _, rest = statement.partition(" ")
    return content_words(rest if verb in LIGHT_VERBS and content_words(rest) else statement)


def _differ(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(one - other and other - one)
