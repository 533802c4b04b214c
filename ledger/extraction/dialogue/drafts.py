"""Decides which words of a turn undertake something.

The classifier's word on a sentence that stands by itself is final. History decides only the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ledger.acts import Kind
from ledger.extraction.classifiers.base import Score
from ledger.extraction.clauses import has_timing, trimmed
from ledger.extraction.coordination import NO_DEED, Clause, promise_clauses
from ledger.extraction.dialogue.acceptances import accepted_requests, is_done_at_once, sets_time
from ledger.extraction.dialogue.antecedents import SEVERAL, Reference, antecedents, reference_in
from ledger.extraction.dialogue.asks import Ask, Sort
from ledger.extraction.dialogue.hearsay import is_own_promise
from ledger.extraction.dialogue.lists import listed_promises
from ledger.extraction.dialogue.rejoining import Speech
from ledger.extraction.dialogue.replies import WILL_DO, Reply
from ledger.extraction.dialogue.reports import claimed_work
from ledger.extraction.dialogue.thread import Thread
from ledger.extraction.statements import ANY_FUTURE, OUR_FUTURE, shortened, stated_action, statement
from ledger.matching.wording import phrases
from ledger.transcript import Role, Span

CONFIDENCE = 0.85
"""Of a promise that is read from the history. It is a fixed figure, not a calibrated one."""

NEARBY = 200

AT_ONCE = phrases(r"\b(?:now | right away | straight away | let me | (?:a|one) (?:moment|sec\w*))\b")
HEDGED = phrases(r"""
    \b(?:try | hope\w* | maybe | might | probably | perhaps | should | see (?:if|what) | if i can | my best
    | not | never)\b
""")
ON_YOUR_WORD = phrases(r"""
    \b(?:you(?:'ve| have)? confirm\w* | (?:i|we)(?:'ll| will| just)? need | please (?:provide|confirm))\b
""")
AWAITS_REPLY = phrases(r"""
    once (?:you(?:'ve| have)? confirm(?:ed)?[^,]{0,40} | confirmed
    | i have (?:that|this|these|those)(?: \w+)?), (?:i|we)\b
""")
YOU_WILL_HAVE_IT = phrases(r"\byou(?:'?ll| will| shall) (?:have|get|receive) (?:it|that|one|them|those)\b")
STILL_TO_COME = phrases(r"""
    \b(?:tomorrow | tonight | next | within | by | for | soon | shortly | expect | to
    | \w+(?<!morn|even)ing)\b
""")
LONG_INQUIRY = phrases(
    r"investigate | inspect | dig | look into | analy[sz]e | diagnose | debug | get to the"
)
ANOTHER = phrases(r"\b(?:also|as well|too|plus)\b")


@dataclass(frozen=True, slots=True)
class Draft:
    """An undertaking before its "it" is resolved. `meant` is what that could refer to."""

    score: Score
    said: str
    statement: str
    reference: Reference | None = None
    meant: tuple[Ask, ...] = ()

    @property
    def is_promise(self) -> bool:
        return self.score.kind is Kind.PROMISE

    @property
    def names_no_deed(self) -> bool:
        return self.reference is not None and not self.reference.verb

    @property
    def is_immediate(self) -> bool:
        return bool(AT_ONCE.search(self.said)) and not has_timing(self.said)

    @property
    def is_next_step(self) -> bool:
        """It waits only for the listener's next message, so it belongs to this exchange."""
        return bool(AWAITS_REPLY.match(self.said)) and not has_timing(self.said.partition(",")[2])

    def scored(self, kind: Kind, at_least: float = 0.0) -> "Draft":
        return replace(self, score=Score(self.score.span, kind, max(self.score.confidence, at_least)))


def find_drafts(
    speech: Speech, scores: Sequence[Score], reply: Reply | None, thread: Thread, floor: float
) -> list[Draft]:
    led = listed_promises(speech, scores, thread.turn.role, floor)
    drafts = [draft for score, lead in led for draft in _from_score(speech, score, lead, thread, floor)]
    if reply:
        drafts = _with_acceptance(drafts, reply, speech, thread)
    owed = [draft for draft in drafts if draft.score.confidence >= floor and not _is_courtesy(draft, thread)]
    return _once_each(owed)


def _from_score(speech: Speech, score: Score, lead: str, thread: Thread, floor: float) -> list[Draft]:
    said = Clause(score.span, lead).said(speech.text)
    if score.confidence < floor and not (_leans_on_history(score, thread) and _looks_ahead(said)):
        return []
    if not is_own_promise(speech.text, score.span, thread.turn.role) or _is_report(said, thread):
        return []
    clauses = [Clause(trimmed(speech.text, score.span), lead)] if lead else _clauses(speech, score, thread)
    drafts = [_draft(speech, score, clause, thread) for clause in clauses]
    if not all(draft.is_immediate for draft in drafts):
        drafts = [draft.scored(Kind.INTENT) if draft.is_immediate else draft for draft in drafts]
    drafts = [each.scored(Kind.INTENT) if each.is_next_step else each for each in drafts]
    drafts = [each.scored(Kind.PROMISE, CONFIDENCE) if _takes_on(each, thread) else each for each in drafts]
    return [draft for draft in drafts if draft.score.confidence >= floor]


def _leans_on_history(score: Score, thread: Thread) -> bool:
    return bool(thread.put_to_speaker()) or score.span.end > len(thread.turn.text)


def _looks_ahead(said: str) -> bool:
    return any(cue.search(said) for cue in (ANY_FUTURE, OUR_FUTURE, WILL_DO))


def _is_report(said: str, thread: Thread) -> bool:
    """In answer to someone, "Shipped this morning" is finished work."""
    if not thread.index or _looks_ahead(said) or STILL_TO_COME.search(said):
        return False
    return claimed_work(said, thread.turn.role) is not None


def _clauses(speech: Speech, score: Score, thread: Thread) -> list[Clause]:
    """A clause that lies wholly in a later segment has no words here to cite, so it is not split off."""
    clauses = promise_clauses(speech.text, score.span)
    *whole, last = [each for each in clauses if each.span.start < len(thread.turn.text)] or [
        Clause(score.span)
    ]
    return [*whole, replace(last, span=Span(last.span.start, clauses[-1].span.end))]


def _draft(speech: Speech, score: Score, clause: Clause, thread: Thread) -> Draft:
    start, end = clause.span
    said = clause.said(speech.text)
    action = statement(_with_first_item(said, speech.text[end : end + NEARBY]))
    reference = reference_in(action)
    if YOU_WILL_HAVE_IT.search(said) and any(ask.action for ask in thread.put_to_speaker()):
        reference = Reference("", plural=bool(SEVERAL.search(said)))
    meant = antecedents(reference, thread, speech.text[max(0, start - NEARBY) : start]) if reference else []
    return Draft(replace(score, span=clause.span), said, action, reference, tuple(meant))


def _with_first_item(said: str, following: str) -> str:
    """After "I will:" comes a list of what."""
    item = following.lstrip("-*•1.) \r\n").partition("\n")[0]
    return f"{said[:-1]} {item}" if said.lower().endswith(("will:", "ll:", "to:")) else said


def _takes_on(draft: Draft, thread: Thread) -> bool:
    """Whether words that say too little for a classifier are a promise, given the turns around them."""
    said = draft.said
    if thread.turn.role is Role.CUSTOMER or not _leans_on_history(draft.score, thread):
        return False
    if draft.is_immediate or draft.is_next_step or HEDGED.search(said) or NO_DEED.search(said):
        return False
    if draft.score.span.end > len(thread.turn.text):
        return has_timing(said) and not ON_YOUR_WORD.search(said)
    if not (draft.meant or draft.names_no_deed or _opens_inquiry(draft, thread)) or _asks_back(draft, thread):
        return False
    if has_timing(said) or any(map(sets_time, draft.meant)):
        return True
    return (draft.names_no_deed or _opens_inquiry(draft, thread)) and not is_done_at_once(thread)


def _opens_inquiry(draft: Draft, thread: Thread) -> bool:
    """Nobody waits on the line while a person investigates the fault that they reported."""
    if thread.turn.role is not Role.AGENT or "for you" in draft.said or not OUR_FUTURE.search(draft.said):
        return False
    reported = any(ask.sort is Sort.PROBLEM for ask in thread.put_to_speaker())
    return reported and bool(LONG_INQUIRY.match(draft.statement))


def _asks_back(draft: Draft, thread: Thread) -> bool:
    """In "I'll sort that. What's the order number?" the work is about to happen in this exchange."""
    start, end = draft.score.span
    after = thread.turn.text[start : end + NEARBY]
    if thread.turn.role is Role.ASSISTANT and len(thread.turn.text) > end + NEARBY:
        return True  # An assistant that goes on at length is laying out the work.
    return bool(ON_YOUR_WORD.search(after)) or ("?" in after and "anything else" not in after.lower())


def _with_acceptance(drafts: list[Draft], reply: Reply, speech: Speech, thread: Thread) -> list[Draft]:
    if not (requests := accepted_requests(reply, thread)):
        return drafts
    worded = [draft for draft in drafts if draft.meant or (stated_action(draft.said) and not draft.reference)]
    if any(draft.is_promise and not ANOTHER.search(draft.said) for draft in worded):
        return worded
    span = reply.span if worded else _up_to_timing(reply.span, speech)
    said = span.of(speech.text)
    reference = Reference("", plural=bool(SEVERAL.search(said)))
    accepted = Draft(Score(span, Kind.PROMISE, CONFIDENCE), said, shortened(said), reference, tuple(requests))
    return [accepted, *(draft for draft in worded if not draft.score.span.overlaps(span))]


def _up_to_timing(assent: Span, speech: Speech) -> Span:
    """The quote of "Sure, give me until Friday" takes in the Friday."""
    timed = (each.end for each in speech.sentences[:3] if has_timing(each.of(speech.text)))
    return trimmed(speech.text, Span(assent.start, max(assent.end, next(timed, 0))))


def _is_courtesy(draft: Draft, thread: Thread) -> bool:
    """A customer's "will do" to nothing, or to "let me know if it happens again", owes us nothing."""
    if thread.turn.role is not Role.CUSTOMER or not thread.index or not draft.names_no_deed:
        return False
    return not any(ask.sort is Sort.REQUEST and "if" not in ask.words.lower().split() for ask in draft.meant)


def _once_each(drafts: list[Draft]) -> list[Draft]:
    """In "Leave it with me. I'll call the depot." the fuller words stand for the one promise."""
    vague = [draft for draft in drafts if draft.names_no_deed]
    if any(draft.is_promise and not draft.names_no_deed for draft in drafts):
        kept = [draft for draft in vague if has_timing(draft.said)]
    else:
        kept = sorted(vague, key=lambda draft: (draft.is_promise, has_timing(draft.said)))[-1:]
    apart: list[Draft] = []
    for draft in sorted([each for each in drafts if not each.names_no_deed] + kept, key=_start):
        if not (apart and apart[-1].score.span.overlaps(draft.score.span)):
            apart.append(draft)
    return apart


def _start(draft: Draft) -> int:
    return draft.score.span.start
