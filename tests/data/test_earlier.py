import json

import pytest

from tests.data import earlier
from tests.system.product import Product


def test_there_is_an_earlier_database():
    assert earlier.databases()


@pytest.mark.parametrize("database", earlier.databases(), ids=lambda path: path.name)
def test_an_earlier_database_opens_and_goes_on(database, tmp_path):
    cockpit = Product(tmp_path)
    earlier.unpack(database, cockpit)

    report = json.loads(
        cockpit.output("scan", cockpit.conversation(), earlier.erased_file(tmp_path), "--json")
    )

    assert report["funnel"]["new"] == 1
    assert "erased" in report["problems"][0]["message"]
    assert "The ledger verifies" in cockpit.output("verify")
    # A backup reads every column of every table.
    assert "Backed up" in cockpit.output("backup", "all.zip")


GROW = """
from django.utils import timezone
from ledger.actions.extracting import extract_pending
from ledger.models import Clarification, Commitment, Conversation, Repair, Turn

def records():
    return [list(model.objects.order_by("pk").values()) for model in (Commitment, Clarification, Repair)]

before = records()
for conversation in Conversation.objects.filter(length__gt=0):
    turn = conversation.turns.get(position=conversation.length)
    turn.pk, turn.key, turn.position, turn.text, turn.quoted = None, "later", turn.position + 1, "Bye.", []
    turn.save()
    conversation.length = conversation.unread_from = turn.position
    conversation.run_at = timezone.now()
    conversation.save()
extract_pending()
print(len(before[0]), Turn.objects.filter(key="later", findings=None).count(), records() == before)
"""


@pytest.mark.parametrize("database", earlier.databases(), ids=lambda path: path.name)
def test_its_records_stay_as_they_are_when_its_conversations_grow(database, tmp_path):
    cockpit = Product(tmp_path)
    earlier.unpack(database, cockpit)
    cockpit.output("migrate", "--verbosity", "0")

    commitments, unread, unchanged = cockpit.output("shell", "--no-imports", "--command", GROW).split()

    assert (int(commitments) > 20, unread, unchanged) == (True, "0", "True")
