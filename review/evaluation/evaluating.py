"""Evaluating a dataset's split under an act policy."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.conf import settings

from ledger.act_policies import reader_for
from ledger.acts import Act
from ledger.extraction.pipeline import Reader, judge
from ledger.models import ActPolicy, Team
from review.datasets.contents import DatasetError, LabelledConversation, Split
from review.evaluation.replaying import replay
from review.evaluation.results import Evaluation, Figures
from review.evaluation.scoring import score
from review.evaluation.tally import Tally, figures
from review.models import Dataset
from review.queries.datasets import conversations_in

AT_ONCE = 200
FLOORS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def evaluate(dataset: Dataset, policy: ActPolicy, split: Split = Split.TEST) -> Evaluation:
    """Writes nothing. It calls the policy's classifier, so keep it outside transactions."""
    conversations, team = list(conversations_in(dataset, split)), Team.current()
    reader, floors = reader_for(policy, team), sorted({*FLOORS, policy.floor})
    tallies: dict[str, Tally] = {}
    for start in range(0, len(conversations), AT_ONCE):
        for tally in _tallies(conversations[start : start + AT_ONCE], reader, floors, policy, team):
            tallies[tally.conversation] = tally

    def of(*, headline: bool) -> Figures:
        return figures(
            [tallies[each.key] for each in conversations if each.is_headline is headline], Act, floors
        )

    labels = (turn.label for each in conversations for turn in each.turns if turn.label)
    methods = Counter(method for label in labels for method in {each.method.value for each in label.made_by})
    return Evaluation(
        dataset=str(dataset),
        content_hash=dataset.content_hash,
        split=split,
        policy=policy.pk,
        floor=policy.floor,
        headline=of(headline=True),
        targeted=of(headline=False),
        label_methods=dict(sorted(methods.items())),
    )


def require_conversations(dataset: Dataset, split: Split) -> None:
    held = set(dataset.conversations.values_list("split", flat=True).distinct())
    if split not in held:
        others = " or ".join(each for each in Split if each in held)
        raise DatasetError(f"The {split} split of {dataset} is empty. Choose {others}, or label more.")


def _tallies(
    some: Sequence[LabelledConversation], reader: Reader, floors: list[float], policy: ActPolicy, team: Team
) -> Iterator[Tally]:
    judged = judge([each.utterances for each in some], reader)
    readings = {floor: [each.readings(replace(reader, floor=floor)) for each in judged] for floor in floors}
    outcomes = replay(some, readings[policy.floor], policy, team)
    for index, (conversation, outcome) in enumerate(zip(some, outcomes, strict=True)):
        by_floor = {floor: each[index] for floor, each in readings.items()}
        yield score(
            conversation, outcome, by_floor, floor=policy.floor, minutes_a_decision=settings.REVIEW_MINUTES
        )
