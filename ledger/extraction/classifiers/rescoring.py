"""A `Classifier` of the team's own says which sentences promise. The built-in judge decides all else."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ledger.acts import Kind
from ledger.extraction.classifiers.base import Classifier, Passage, Usage, Verdict
from ledger.extraction.findings import Utterance
from ledger.extraction.judgements import ANSWERING, Clause, Judge, Judgement, Stance
from ledger.transcript import Span


@dataclass(frozen=True, slots=True)
class Rescored:
    built_in: Judge
    classifier: Classifier

    def judge(self, conversations: Sequence[Sequence[Utterance]]) -> list[Judgement]:
        judgements = self.built_in.judge(conversations)
        passages = [dict(_passages(*pair)) for pair in zip(conversations, judgements, strict=True)]
        verdicts = iter(self.classifier.classify([each for row in passages for each in row.values()]))
        rescored = []
        for judgement, row in zip(judgements, passages, strict=True):
            own = {turn: next(verdicts) for turn in row}
            clauses = (
                _rescored(each, own[each.turn]) if each.studied else each for each in judgement.clauses
            )
            rescored.append(Judgement(tuple(clauses), sum((each.usage for each in own.values()), Usage())))
        return rescored


def _passages(turns: Sequence[Utterance], judgement: Judgement) -> Iterator[tuple[int, Passage]]:
    studied: defaultdict[int, dict[Span, None]] = defaultdict(dict)
    for clause in judgement.clauses:
        if clause.studied:
            studied[clause.turn][clause.sentence] = None
    previous = ""
    for index, turn in enumerate(turns):
        if index in studied:
            yield index, Passage(turn.text, tuple(studied[index]), previous)
        previous = turn.text if turn.is_said else previous


def _rescored(clause: Clause, verdict: Verdict) -> Clause:
    # A yes cannot be scored from its own words.
    if clause.stance in ANSWERING and clause.confidence > 0.5:
        return clause
    scores = (score for score in verdict.scores if score.span.overlaps(clause.sentence))
    score = max(scores, key=lambda each: each.confidence, default=None)
    is_proposal = clause.stance in (Stance.OFFER, Stance.REQUEST)
    if score is None or (is_proposal and score.confidence < 0.5):
        return replace(clause, confidence=0.0, owed=0.0, settled=0.0)
    if score.kind is Kind.PROMISE:
        owed, settled = (score.confidence, 0.0) if clause.settled < 0.5 else (0.0, score.confidence)
        return replace(clause, stance=Stance.PROMISE, confidence=score.confidence, owed=owed, settled=settled)
    # Only the conversation can tell that "let me check" was never answered.
    if clause.stance is Stance.INTENT:
        return replace(clause, confidence=score.confidence, owed=min(clause.owed, score.confidence))
    return replace(clause, stance=Stance.HEDGE, confidence=score.confidence, owed=0.0)
