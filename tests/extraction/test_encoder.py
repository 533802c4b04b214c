from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.acts import Kind
from ledger.extraction.classifiers import encoder
from ledger.extraction.classifiers.base import ClassifierError, Passage, Verdict
from ledger.extraction.classifiers.encoder import SHIPPED, Chances, EncoderClassifier
from ledger.extraction.sentences import sentences
from ledger.transcript import Span

SAME_LENGTH = [
    f"{who} will {verb} it" for who in ("i", "we", "they") for verb in ("send", "try", "need", "fix")
]


def passage(text):
    return Passage(text, tuple(sentences(text)))


def test_each_sentence_is_scored_in_its_place():
    text = "I'll be glad to help. Let me open your file. I'll post you the spare key on Thursday."

    empty, verdict = EncoderClassifier().classify([passage(""), passage(text)])

    courtesy, intent, promise = verdict.scores
    assert empty == Verdict(())
    assert [score.span for score in verdict.scores] == sentences(text)
    assert (intent.kind, promise.kind) == (Kind.INTENT, Kind.PROMISE)
    assert courtesy.confidence < 0.5 < min(intent.confidence, promise.confidence)


def test_a_sentence_scores_exactly_the_same_alone_as_in_a_batch():
    model = encoder.load(SHIPPED)

    together = model.chances(SAME_LENGTH)

    assert together == {text: model.chances([text])[text] for text in SAME_LENGTH}


def test_input_larger_than_a_chunk_keeps_its_order_and_repeats(monkeypatch):
    passages = [passage(text) for text in SAME_LENGTH]
    expected = EncoderClassifier().classify(passages)
    monkeypatch.setattr(encoder.runtime, "TOKENS_IN_A_BATCH", 20)

    assert EncoderClassifier().classify(passages * 2) == expected * 2


def test_threads_can_share_a_classifier():
    classifier, passages = EncoderClassifier(), [passage(text) for text in SAME_LENGTH]

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(classifier.classify, [passages] * 4))

    assert results == [classifier.classify(passages)] * 4


@pytest.mark.parametrize("text", ["I will \ud83d", "\x00", "我会寄给你", "will " * 2000], ids=range(4))
def test_odd_text_gets_a_score(text):
    (verdict,) = EncoderClassifier().classify([Passage(text, (Span(0, len(text)),))])

    assert 0 <= verdict.scores[0].confidence <= 1


def test_a_folder_without_a_model_is_a_failure_that_names_it(tmp_path):
    with pytest.raises(ClassifierError, match=tmp_path.name):
        EncoderClassifier(tmp_path).classify([passage("I'll send it.")])


def test_the_shipped_model_is_at_most_40_mb():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 40_000_000


@pytest.mark.parametrize(
    ("chances", "kind", "confidence"),
    [
        (Chances(none=0.1, intent=0.44, promise=0.46), Kind.PROMISE, 0.5),
        (Chances(none=0.1, intent=0.7, promise=0.2), Kind.INTENT, 0.7),
        (Chances(none=0.6, intent=0.1, promise=0.3), Kind.PROMISE, 0.4),
    ],
)
def test_doubt_between_promise_and_intent_loses_no_commitment(monkeypatch, chances, kind, confidence):
    monkeypatch.setattr(encoder.Encoder, "chances", lambda _, texts: dict.fromkeys(texts, chances))

    ((score,),) = (verdict.scores for verdict in EncoderClassifier().classify([passage("I'll see to it.")]))

    assert (score.kind, score.confidence) == (kind, confidence)
