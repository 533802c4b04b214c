"""The built-in judge on plain cases. How often it is right on hard ones is measured by `make accuracy`."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.acts import Act, ActionKind, Owes, Reason
from ledger.extraction.classifiers import encoder
from ledger.extraction.classifiers.base import ClassifierError
from ledger.extraction.classifiers.encoder import EncoderClassifier, action_kind
from ledger.extraction.findings import HISTORY
from ledger.extraction.model.graphs import SHIPPED
from tests.extraction.dialogues import debts, due, last, owed, readings, reasons, targets, turn

ALIKE = [[turn(f"Dana: {who} will {verb} it")] for who in ("i", "we") for verb in ("send", "try", "need")]
LATE = "Noor: my parcel still has not come"


class TestDebts:
    def test_an_escalation_over_three_turns_is_one_debt_and_the_macros_are_none(self):
        found = readings(
            LATE,
            "Dana: I'll be happy to help. Let me check the order for you.",
            "Dana: I can see that it is stuck at the depot.",
            "Dana: I will escalate this to our shipping team.",
            "Dana: They will email you within two business days.",
            "Dana: Rest assured, they will be in touch.",
            "Dana: You will receive a short survey after this chat.",
        )

        ((_, debt),) = debts(found)
        assert (debt.owes, due(debt)[:3]) == (Owes.REPLY, "Thu")
        assert [index for index, each in enumerate(found) if each.undertakings] == [3, 4, 5]

    def test_an_unanswered_check_is_a_debt(self):
        assert len(owed(readings(LATE, "Dana: Let me check that with the depot.", "Noor: hello?"))) == 1

    def test_two_deeds_share_a_deadline(self):
        found = last("Noor: The lamp is broken.", "Dana: I'll refund it and send a lamp by Friday.")

        assert [(each.owes, due(each)[:3]) for each in found.undertakings] == [(Owes.DEED, "Fri")] * 2

    @pytest.mark.parametrize(
        ("later", "count"),
        [
            ("I'll send you the invoice on Friday.", 2),
            ("I'll also email you the contract.", 2),
            ("You'll have the roadmap by noon.", 1),
            ("I'll send you the roadmap on Friday.", 1),
        ],
    )
    def test_another_thing_in_the_same_words_is_another_debt(self, later, count):
        found = readings("Noor: Hello.", "Dana: I'll send you the roadmap tomorrow.", f"Dana: {later}")

        assert len(owed(found)) == count

    def test_a_hand_off_is_a_request(self):
        (move,) = last("Noor: Hello.", "Dana: The branch is ready for review.").moves

        assert (move.act, move.hands_off) == (Act.REQUEST, True)

    def test_an_accepted_offer_is_an_approval_and_our_promise(self):
        found = readings("Dana: Shall I refund the $45?", "Noor: Yes please.")

        assert owed(found) == targets(found[1], Act.APPROVAL) == ["refund the $45"]

    def test_a_yes_to_two_offers_is_asked_about(self):
        found = last("Dana: Shall I send a new kettle? Or would you prefer a refund?", "Noor: Yes please.")

        assert reasons(found) == [Reason.ACKNOWLEDGEMENT_AMBIGUOUS]

    @pytest.mark.parametrize(
        "line",
        [
            "Dana: The courier said they will redeliver on Thursday.",
            "Dana: I won't be able to refund that.",
            "Dana: Refunds usually take five days.",
            "Dana: I'll need your order number.",
            "Noor: You said we will get it on Monday.",
        ],
    )
    def test_words_that_only_look_like_a_promise_are_none(self, line):
        assert owed(readings("Omar: Hello.", line)) == []

    def test_a_name_picks_among_customers(self):
        found = last("Noor: Hello.", "Omar: Hello.", "Dana: Noor, I'll send the bill tomorrow.")

        assert (found.undertakings[0].addressee, reasons(found)) == (0, [])

    def test_colleagues_promise_each_other_nothing(self):
        assert last("Felix: Hello.", "Dana: I'll send the bill tomorrow.").undertakings == ()

    @pytest.mark.parametrize(
        "text",
        [
            "Ich werde Ihnen den Betrag bis Freitag erstatten.",
            "Je vous rembourserai le montant d'ici vendredi.",
            "Le reembolsaré el importe del pedido el viernes.",
            "Ik zal het bedrag uiterlijk vrijdag aan u terugbetalen.",
            "Vou reembolsar o valor do seu pedido até sexta-feira.",
        ],
    )
    def test_each_language_is_read_with_its_deadline(self, text):
        (found,) = last(f"Dana: {text}").undertakings

        assert (found.action, due(found)[:3]) == (ActionKind.REFUND, "Fri")

    def test_a_promise_is_found_at_either_end_of_a_long_conversation(self):
        chatter = [f"Noor: the light is number {number}" for number in range(600)]

        found = readings("Dana: I'll refund the fee on Friday.", *chatter, "Dana: I'll call you on Monday.")

        assert [index for index, _ in debts(found)] == [0, 601]


class TestKindOfAction:
    @pytest.mark.parametrize(
        "words", ["send you 500 CHF", "send you the full amount back", "send your password"]
    )
    def test_what_moves_money_or_access_is_risky_whatever_the_verb(self, words):
        (found,) = last(f"Dana: I'll {words} tomorrow.").undertakings

        assert (found.action.is_low_risk, action_kind(words).is_low_risk) == (False, False)

    @pytest.mark.parametrize("words", ["get back to you", "send you the instructions", "look into the logs"])
    def test_a_plain_follow_up_is_not(self, words):
        (found,) = last(f"Dana: I'll {words} tomorrow.").undertakings

        assert (found.action.is_low_risk, action_kind(words).is_low_risk) == (True, True)

    @pytest.mark.parametrize("words", ["", "call you back " * 50])
    def test_what_cannot_be_read_is_risky(self, words):
        assert action_kind(words) is ActionKind.OTHER


class TestCorrections:
    @pytest.mark.parametrize(
        ("said", "old", "new"),
        [
            ("We arrive on Monday.", "Monday", "Friday"),
            ("I paid €1,200.", "€1,200", "€1,300"),
            ("Write to a@kite.example.", "a@kite.example", "b@kite.example"),
        ],
    )
    def test_both_values_are_found(self, said, old, new):
        (found,) = last(f"Noor: {said}", "Dana: Noted.", f"Noor: Sorry, I meant {new}.").corrections

        assert (found.target.turn, found.old, found.new) == (0, old, new)

    @pytest.mark.parametrize("text", ["Actually, that suits me.", "Sorry, could you repeat that?"])
    def test_these_correct_nothing(self, text):
        assert last("Noor: Book me in for Monday.", "Dana: Done.", f"Noor: {text}").corrections == ()

    def test_only_recent_turns_are_corrected(self):
        waiting = ["Dana: Noted."] * HISTORY

        found = last("Noor: It is order 55120.", *waiting, "Noor: Sorry, it's order 55210, not 55120.")

        assert 0 not in [each.target.turn for each in found.corrections]


class TestRunning:
    def test_a_conversation_is_judged_exactly_the_same_alone_as_in_any_batch(self, monkeypatch):
        alone = [EncoderClassifier().judge([each])[0] for each in ALIKE]
        together = EncoderClassifier().judge(ALIKE)
        monkeypatch.setattr(encoder, "TURNS_AT_ONCE", 4)

        assert together * 2 == alone * 2 == EncoderClassifier().judge(ALIKE * 2)

    def test_threads_can_share_it(self):
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(EncoderClassifier().judge, [ALIKE] * 4))

        assert results == [EncoderClassifier().judge(ALIKE)] * 4

    @pytest.mark.parametrize("text", ["I will \ud83d", "\x00", "我会寄给你", "will " * 2000], ids=range(4))
    def test_odd_text_gets_a_judgement(self, text):
        (judgement,) = EncoderClassifier().judge([[turn(f"Dana: {text}")]])

        assert all(0 <= clause.owed <= 1 and clause.words.end <= len(text) for clause in judgement.clauses)

    def test_a_folder_without_a_model_is_a_failure_that_names_it(self, tmp_path):
        with pytest.raises(ClassifierError, match=tmp_path.name):
            EncoderClassifier(tmp_path).judge(ALIKE)

    def test_the_weights_are_under_60_mb(self):
        assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 60_000_000
