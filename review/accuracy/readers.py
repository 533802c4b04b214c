"""The readers that are measured: this one, and that of a checkout of the last release."""

import os
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import TypeAdapter

from ledger.extraction.findings import Reading, Utterance
from ledger.extraction.pipeline import Reader, read

Conversations = Sequence[Sequence[Utterance]]
Read = Callable[[Conversations], list[list[Reading]]]

IN_THE_CHECKOUT = """
import sys
from pydantic import TypeAdapter
from ledger.extraction.classifiers.encoder import EncoderClassifier
from ledger.extraction.findings import Reading, Utterance
from ledger.extraction.pipeline import Reader, read
conversations = TypeAdapter(list[list[Utterance]]).validate_json(sys.stdin.buffer.read())
readings = read(conversations, Reader(EncoderClassifier()))
sys.stdout.buffer.write(TypeAdapter(list[list[Reading]]).dump_json(readings, warnings=False))
"""


def built_in(conversations: Conversations) -> list[list[Reading]]:
    return read(conversations, Reader())


def of_checkout(checkout: Path) -> Read:
    """It runs in the checkout's own `.venv`."""

    def read_there(conversations: Conversations) -> list[list[Reading]]:
        answer = subprocess.run(
            [checkout.absolute() / ".venv" / "bin" / "python", "-c", IN_THE_CHECKOUT],
            input=TypeAdapter(list[list[Utterance]]).dump_json(list(map(list, conversations))),
            stdout=subprocess.PIPE,
            cwd=checkout,
            env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"},
            check=True,
        )
        return TypeAdapter(list[list[Reading]]).validate_json(answer.stdout)

    return read_there
