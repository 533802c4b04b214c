import pytest

from ledger.acts import ActionKind
from ledger.matching import Match, Promised, ToolUse, match_entry, proof_among
from review.accuracy.evidence import measure


def test_accuracy_holds():
    assert [figure for figure in measure() if not figure.holds] == []


def test_every_step_needs_its_result():
    promised = Promised("cancel the order and send the receipt", ActionKind.CHANGE)
    cancelled, sent = ToolUse("cancel_order", "{}", "ok"), ToolUse("send_receipt", "{}", "ok")

    assert proof_among(promised, [cancelled]) is None
    assert proof_among(promised, [cancelled, sent]) == 1


@pytest.mark.parametrize("statement", ["", "…", "refund " + "9" * 5_000, "send it"])
@pytest.mark.parametrize("text", ["", "sent", "$" + "1," * 5_000, "a" * 100_000, "refund ²³ $٣"], ids=len)
def test_odd_text_proves_nothing(statement, text):
    promised = Promised(statement, ActionKind.OTHER)

    assert match_entry(promised, text) is not Match.EXACT
    assert proof_among(promised, [ToolUse(text[:200], text, text)]) is None


@pytest.mark.parametrize("amount", ["1250", "1,250.00", "1.250,00", "1 250,00", "1.250"])
def test_amounts_are_read_in_every_spelling(amount):
    entry = f"Refund issued; amount: {amount}"

    assert match_entry(Promised("refund $1,250", ActionKind.REFUND), entry) is Match.EXACT
    assert match_entry(Promised("refund $1.25", ActionKind.REFUND), entry) is Match.NONE
