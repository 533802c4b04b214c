"""What later turns show of a commitment: a tool's proof, things worth a look, and mere claims."""

from collections.abc import Iterator

from ledger import matching
from ledger.acts import ActionKind, Kind
from ledger.matching import Match, Promised
from ledger.models import Commitment, Turn
from ledger.queries.audit.surroundings import Surroundings
from ledger.transcript import Form, blanked

NEARBY = 12
"""Within this many turns, "done" or "here you go" needs no subject."""
REMARKS_BEFORE_ACTING = 2


def tool_proof(commitment: Commitment, promised: Promised, around: Surroundings) -> Turn | None:
    results = _results_in_exchange(commitment, promised, around)
    index = matching.proof_among(promised, [around.use(turn) for turn in results])
    return None if index is None else results[index]


def likely_turns(
    commitment: Commitment, promised: Promised, around: Surroundings
) -> Iterator[tuple[Match, Turn]]:
    if commitment.kind == Kind.INTENT:
        turns = _results_in_exchange(commitment, promised, around)
    else:
        turns = around.following(commitment) + around.further_off(commitment)
    for turn in turns:
        if around.is_with_another(commitment, turn):
            continue
        if turn.form == Form.TOOL_RESULT:
            match = matching.match_tool(promised, around.use(turn))
            # Any lookup has something in common with a promise to look into a matter.
            if match is Match.EXACT or (match and commitment.action != ActionKind.INVESTIGATE):
                yield match, turn
        elif turn.form == Form.MESSAGE and _shows(commitment, promised, turn):
            yield Match.LIKELY, turn


def first_claim(commitment: Commitment, promised: Promised, around: Surroundings) -> Turn | None:
    """The promising side's own word that it is done."""
    for turn in around.following(commitment) + around.further_off(commitment):
        if not _is_promising_side(commitment, turn) or around.is_with_another(commitment, turn):
            continue
        for work, answers in around.claimed_in(turn):
            if matching.claims(promised, work, answers_it=answers == commitment.turn_id):
                return turn
    return None


def _results_in_exchange(commitment: Commitment, promised: Promised, around: Surroundings) -> list[Turn]:
    """An intent is carried out within its exchange. A look is over once its speaker talks again."""
    remarks = 0 if promised.only_looks else REMARKS_BEFORE_ACTING
    results = []
    for turn in around.following(commitment):
        remarks -= turn.form == Form.MESSAGE and turn.speaker_id == commitment.speaker_id
        if remarks < 0:
            break
        if turn.form == Form.TOOL_RESULT and around.called_at(turn) > commitment.turn.position:
            results.append(turn)
    return results


def _shows(commitment: Commitment, promised: Promised, turn: Turn) -> bool:
    words = blanked(turn.text, turn.quoted_spans)
    if not _is_promising_side(commitment, turn):
        return matching.confirms(promised, words)
    distance = turn.position - commitment.turn.position
    is_nearby = turn.conversation_id == commitment.turn.conversation_id and distance <= NEARBY
    return matching.hands_over(promised, words, is_nearby=is_nearby)


def _is_promising_side(commitment: Commitment, turn: Turn) -> bool:
    return turn.is_text and turn.speaker.is_ours == commitment.ours
