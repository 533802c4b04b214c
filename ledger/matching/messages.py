"""Matching later messages. None is ever exact: a person confirms what words show."""

from ledger.acts import ActionKind
from ledger.extraction.sentences import sentences
from ledger.matching import deeds, proof
from ledger.matching.particulars import Particulars
from ledger.matching.promised import Promised, Step
from ledger.matching.subjects import subject_words

LONGEST = 4_000
MEANS = subject_words("back copy email know message note posted touch update")


def hands_over(promised: Promised, text: str, *, is_nearby: bool) -> bool:
    """Whether the promising side's message delivers it. Nearby, "here you go" and a link need no subject."""
    text = text[:LONGEST]
    if not proof.delivers(text, promised.action):
        return False
    said = [each for each in _sentences(text) if proof.delivers(each, promised.action)]
    said = [each for each in said if not proof.NOT_YET.search(each.partition("http")[0])]
    if not said or promised.particulars.contradict(Particulars.of(text)):
        return False
    if promised.action in (ActionKind.FOLLOW_UP, ActionKind.INVESTIGATE):
        subject = promised.subject - MEANS
        answers = bool(proof.ANSWER.search(text))
        return (answers and is_nearby) or len(subject & subject_words(text)) >= (1 if answers else 2)
    if any(_names(promised, each) for each in said):
        return True
    is_bare = all(proof.says_nothing(_without_pointers(each)) for each in said)
    return is_nearby and is_bare and promised.action == ActionKind.SEND and bool(proof.ENCLOSURE.search(text))


def confirms(promised: Promised, text: str) -> bool:
    """Whether the other side says that it has the very thing: "the refund arrived", but not "got it"."""
    text = text[:LONGEST]
    if not proof.RECEIPT.search(text) or promised.particulars.contradict(Particulars.of(text)):
        return False
    receipts = (each for each in _sentences(text) if proof.acknowledges_receipt(each))
    return any(_names(promised, each) for each in receipts)


def claims(promised: Promised, sentence: str, *, answers_it: bool) -> bool:
    """Whether a sentence that reports work, such as "I've refunded the $45", reports the promised work.

    One with no deed that we know, such as "Done!" or "Ist erledigt", counts if it answers the promise.
    """
    claimed = Promised(sentence, promised.action)
    if promised.particulars.contradict(claimed.particulars):
        return False
    if answers_it and (proof.says_nothing(sentence) or all(step.is_guess for step in claimed.steps)):
        return True
    return any(_is_same_work(ours, theirs) for ours in promised.steps for theirs in claimed.steps)


def _is_same_work(ours: Step, theirs: Step) -> bool:
    shared = ours.words & theirs.words
    if theirs.is_guess:
        return ours.is_guess and len(shared) * 2 > len(ours.words)
    if ours.deed in deeds.MONEY:
        return theirs.deed in deeds.MONEY
    if ours.is_guess:
        return bool(shared) and ours.deed in (theirs.deed, "")
    return ours.deed == theirs.deed and bool(shared or not (ours.words and theirs.words))


def _names(promised: Promised, sentence: str) -> bool:
    said = subject_words(sentence)
    for step in promised.steps:
        if step.deed in deeds.MONEY:
            if said & subject_words("refund credit money") or step.particulars.shared_with(
                Particulars.of(sentence)
            ):
                return True
        elif thing := [word for word in step.thing if word not in MEANS]:
            if thing[-1] in said:
                return True
        elif (rest := step.words - MEANS) and len(rest & said) * 2 >= len(rest):
            return True
    return False


def _without_pointers(sentence: str) -> str:
    kept = " ".join(word for word in sentence.split() if "://" not in word)
    return proof.ANSWER.sub("", proof.DELIVERY.sub("", proof.ENCLOSURE.sub("", kept)))


def _sentences(text: str) -> list[str]:
    return [span.of(text) for span in sentences(text)]
