"""Reads the items of a list in the light of its heading: "We will:", "Would you like to:"."""

from collections.abc import Sequence
from dataclasses import replace

from ledger.extraction.classifiers.base import Score
from ledger.extraction.clauses import trimmed, untimed
from ledger.extraction.coordination import shared_lead
from ledger.extraction.dialogue.asks import Ask, Sort
from ledger.extraction.dialogue.hearsay import is_own_promise
from ledger.extraction.dialogue.rejoining import Speech
from ledger.extraction.findings import Place
from ledger.extraction.sentences import list_items
from ledger.extraction.statements import imperative, obtaining, spoken
from ledger.extraction.verbs import is_imperative
from ledger.matching.wording import phrases
from ledger.transcript import Role, Span

WE_WILL = phrases(r"""
    \b(?:i|we)(?:'ll| will| shall|(?:'m|'re| am| are) going to)(?: also| then)?
    (?: do(?: the following| next)?)?\**:\**$
""")
MENU = phrases(r"""
    \b(?:you (?:like|want|prefer|rather)(?: (?:me|us))?(?: to)? | (?:shall|should) (?:i|we) | either
    | (?:your|two|three|few|couple of) (?:options|choices)(?: are| for you)?)\**:\**$
""")


def listed_promises(
    speech: Speech, scores: Sequence[Score], role: Role, floor: float
) -> list[tuple[Score, str]]:
    """Each score with the words that lead into it. The deeds under "We will:" take the heading's place.

    One that is too bare to score by itself has the heading's score.
    """
    text = speech.text
    led = {score.span: (score, "") for score in scores}
    for heading in scores:
        said = heading.span.of(text)
        if not (WE_WILL.search(said) and is_own_promise(text, heading.span, role)):
            continue
        deeds = [item for item in list_items(text, heading.span, speech.sentences) if _is_deed(item.of(text))]
        for deed in deeds:
            own = led[deed][0] if deed in led and led[deed][0].confidence >= floor else heading
            led[deed] = replace(own, span=deed), shared_lead(said, deed.of(text)) or "I'll"
        if deeds:
            del led[heading.span]
    return [led[span] for span in sorted(led)]


def listed_offers(speech: Speech, turn: int) -> dict[Span, Ask]:
    """The choices of a menu, by their sentences."""
    text = speech.text
    menus = (
        list_items(text, each, speech.sentences) for each in speech.sentences if MENU.search(each.of(text))
    )
    return {
        item: _offer(spoken(item.of(text)), Place(turn, trimmed(text, item)))
        for menu in menus
        if len(menu) > 1
        for item in menu
    }


def _offer(said: str, place: Place) -> Ask:
    wanted = untimed(said) or said
    action = imperative(wanted) if _is_deed(said) else obtaining(wanted[:1].lower() + wanted[1:])
    return Ask(Sort.OFFER, place, said, action, asked=True)


def _is_deed(item: str) -> bool:
    return is_imperative(spoken(item).partition(" ")[0])
