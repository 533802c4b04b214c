"""Words that move an earlier promise to another time: "Make that 4pm"."""

from dataclasses import replace
from datetime import datetime

from ledger.extraction.clauses import has_timing, untimed
from ledger.extraction.dialogue.asks import Ask, Sort
from ledger.extraction.dialogue.replies import content_words
from ledger.extraction.dialogue.thread import Thread
from ledger.extraction.findings import Deadline
from ledger.matching.wording import phrases

RESCHEDULE = "give it a new time"
"""The action of a request that names nothing else."""

MOVES_IT = phrases(r"""
    \b(?:(?:make|move|push|change|shift|bump|switch|reschedule|postpone) (?:it|that|this)
    (?: back| forward| out)?(?: to| for| until)?
    | (?:we|you|let's) (?:do|say)) (.{1,60}?)(?: instead| then)?\W*$
""")
CLOCK_ALONE = phrases(r"(?:(?:at|by|for|to|before|around) )*(?:\d\d?(?:[:.]\d\d)? ?(?:[ap]\.?m\.?)? | noon)")


def new_time(said: str) -> str:
    """The "4pm" of "Can we make it 4pm?", or "" where the words are about more than the time."""
    found = MOVES_IT.search(said)
    return found[1] if found and has_timing(found[1]) and not content_words(untimed(found[1])) else ""


def asked_times(thread: Thread) -> list[Ask]:
    """What the other side has just asked, where that is another time for a promise."""
    return [
        replace(ask, sort=Sort.REQUEST, action=RESCHEDULE, words=when)
        for ask in (thread.just_asked() if thread.own_promises() else ())
        if (when := new_time(ask.words))
    ]


def on_the_same_day(new: Deadline | None, old: Deadline | None, said_at: datetime | None) -> Deadline | None:
    """After "Tuesday at 3pm", "4pm" is on that Tuesday."""
    if not (new and new.due_at and old and old.due_at and said_at and CLOCK_ALONE.fullmatch(new.phrase)):
        return new
    due_at = datetime.combine(old.due_at.date(), new.due_at.timetz())
    return replace(new, due_at=due_at) if old.precision is new.precision and due_at > said_at else new
