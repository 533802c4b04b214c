"""`cockpit scan` with a hosted model, as a user sets it up."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.extraction.stand_in import Raw, Says, clause, finds, quote_everything
from tests.factories import rows
from tests.system.product import Product

KEY = "made-up-key"
PROMISE = "Dana: I'll send you the roadmap tomorrow."
COURTESY = "Dana: I'll be happy to help."


@pytest.fixture
def cockpit(tmp_path, server):
    settings = {
        "COCKPIT_CLASSIFIER": "anthropic",
        "COCKPIT_HOSTED_URL": server.url,
        "COCKPIT_HOSTED_KEY": KEY,
    }
    return Product(tmp_path, settings=settings)


def stored(cockpit, query):
    with closing(sqlite3.connect(cockpit.home / "cockpit.sqlite3")) as database:
        return database.execute(query).fetchall()


def test_the_hosted_model_decides_and_its_cost_is_printed_and_stored(cockpit, server):
    cockpit.settings |= {"COCKPIT_HOSTED_MODEL": "claude-haiku-4-5"}
    path = cockpit.conversation(COURTESY)

    assert "hosted model: 400 tokens in, 50 out, $0.000" in cockpit.output("scan", path)
    assert "hosted model" not in cockpit.output("scan", path)

    (request,) = server.requests
    assert request.body["model"] == "claude-haiku-4-5"
    assert KEY in str(request.headers)
    assert cockpit.quotes() == ["I'll be happy to help."]
    assert stored(cockpit, "SELECT input_tokens, output_tokens, cost FROM ledger_modeluse") == [
        (400, 50, 0.00065)
    ]
    ((policy,),) = stored(cockpit, "SELECT classifier FROM ledger_actpolicy")
    assert "claude-haiku-4-5" in policy
    assert KEY not in policy
    assert server.url not in policy


def test_a_dry_run_sends_no_turn_to_the_hosted_model(cockpit, server):
    report = json.loads(cockpit.output("scan", "--dry-run", "--json", cockpit.conversation(PROMISE)))

    assert (report["funnel"]["accepted"], server.requests) == (1, [])
    assert not cockpit.home.exists()


def test_a_scan_on_an_openai_server_uses_its_key_and_prices(cockpit, server):
    cockpit.settings = {
        "COCKPIT_CLASSIFIER": "openai",
        "COCKPIT_HOSTED_URL": f"{server.url}/v1",
        "COCKPIT_HOSTED_INPUT_PRICE": "2",
        "COCKPIT_HOSTED_OUTPUT_PRICE": "10",
        "OPENAI_API_KEY": KEY,
    }

    report = json.loads(cockpit.output("scan", "--json", cockpit.conversation(PROMISE)))

    assert report["usage"] == {"input_tokens": 400, "output_tokens": 50, "cost": 0.0013}
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_a_second_opinion_is_not_asked_about_a_plain_promise(cockpit, server):
    cockpit.settings |= {"COCKPIT_HOSTED_SCOPE": "uncertain"}

    report = json.loads(cockpit.output("scan", "--json", cockpit.conversation(PROMISE)))

    assert (report["funnel"]["accepted"], server.requests) == (1, [])


def test_a_rate_limit_is_a_failure_and_the_next_scan_reads_the_turn(cockpit, server):
    server.script = [Raw(429)]
    path = cockpit.conversation(PROMISE)

    failed = cockpit.run("scan", "--json", path)

    assert failed.returncode == 1
    assert "rate limit" in failed.stderr
    assert "rate limit" in json.loads(failed.stdout)["problems"][0]["message"]
    assert stored(cockpit, "SELECT id FROM ledger_finding") == []

    server.script = [finds(clause(0, "send you the roadmap"))]
    assert json.loads(cockpit.output("scan", "--json", path))["funnel"]["new"] == 1


def test_a_refused_conversation_holds_up_no_other(cockpit, server):
    server.script = [
        lambda prompt: Says("No.", "refusal") if "recipe" in prompt else quote_everything(prompt)
    ]
    lines = {"refused": "Dana: I'll send you the recipe.", "read": PROMISE}
    path = cockpit.folder / "chats.jsonl"
    turns = (row | {"conversation": name} for name, line in lines.items() for row in rows(line))
    path.write_text("".join(json.dumps(turn) + "\n" for turn in turns))

    result = cockpit.run("scan", "--json", path)

    assert (result.returncode, result.stderr) == (1, "The hosted model refused to read a conversation.\n")
    assert [each["conversation"] for each in json.loads(result.stdout)["commitments"]] == ["read"]


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("COCKPIT_CLASSIFIER", "haiku", "must be one of: encoder, anthropic, openai"),
        ("COCKPIT_HOSTED_SCOPE", "some", "must be one of: all, uncertain, candidates"),
        ("COCKPIT_HOSTED_INPUT_PRICE", "$1", "must be a number"),
        ("COCKPIT_HOSTED_OUTPUT_PRICE", "-1", "must be a number from 0"),
        ("COCKPIT_HOSTED_URL", "nonsense", "must start with http"),
    ],
)
def test_a_wrong_setting_is_explained(cockpit, name, value, advice):
    cockpit.settings |= {name: value}

    assert advice in cockpit.refusal("list")
