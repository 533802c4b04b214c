"""The built-in judge: the learned model, run on this machine."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from ledger.acts import ActionKind
from ledger.extraction.findings import Utterance
from ledger.extraction.judgements import Judgement
from ledger.extraction.model.decoding import Piece, clauses_of
from ledger.extraction.model.graphs import SHIPPED, load
from ledger.extraction.model.inputs import places_in
from ledger.transcript import Role

TURNS_AT_ONCE = 1000
LONGEST_STATEMENT = 300


class EncoderClassifier:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self.folder = folder

    def judge(self, conversations: Sequence[Sequence[Utterance]]) -> list[Judgement]:
        return [judgement for group in _groups(conversations) for judgement in self._judge(group)]

    def _judge(self, group: list[Sequence[Utterance]], *, prefiltered: bool = True) -> Iterator[Judgement]:
        graphs = load(self.folder)
        sentences = [
            [
                (place, graphs.splitter.split(place.span.of(turns[place.turn].text)))
                for place in places_in(turns)
            ]
            for turns in group
        ]
        encoded = graphs.encode((tokens for row in sentences for _, tokens in row), prefiltered=prefiltered)
        for turns, row in zip(group, sentences, strict=True):
            pieces = [
                Piece(place, turns[place.turn], tokens, encoded[tokens.ids], deed)
                for place, tokens in row
                for deed in encoded[tokens.ids].deeds
            ]
            yield Judgement(tuple(clauses_of(pieces, turns, graphs)))


@lru_cache(maxsize=1024)
def action_kind(statement: str) -> ActionKind:
    """The kind of a statement on its own, such as one that a person typed. The riskiest part counts."""
    if len(statement) > LONGEST_STATEMENT:
        return ActionKind.OTHER
    (judgement,) = EncoderClassifier()._judge([[Utterance(statement, "", Role.AGENT)]], prefiltered=False)
    return ActionKind.riskiest(clause.action for clause in judgement.clauses)


def _groups(conversations: Sequence[Sequence[Utterance]]) -> Iterator[list[Sequence[Utterance]]]:
    """Enough conversations to fill the batches, and few enough to keep memory flat."""
    group: list[Sequence[Utterance]] = []
    for turns in conversations:
        group.append(turns)
        if sum(map(len, group)) >= TURNS_AT_ONCE:
            yield group
            group = []
    if group:
        yield group
