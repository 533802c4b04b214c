"""Naming what is done, alike for "reimburse", "issue a refund", `refunds.create` and "Refunded"."""

import re
from collections.abc import Sequence

from ledger.extraction.action_kinds import KIND_OF_VERB
from ledger.extraction.verbs import base_form
from ledger.extraction.wording import words
from ledger.matching.subjects import CAMEL_HUMP, subject_words

READ, REFUND, SEND, UPDATE, CREATE, RUN = "read", "refund", "send", "update", "create", "run"
MONEY = (REFUND, "credit")
# These say nothing without their object.
BROAD = (UPDATE, SEND, CREATE, RUN, "add", "remove")

SYNONYMS = {
    READ: """
        authenticate browse check describe double-check examine fetch find get grep identify inspect list load
        locate look lookup pull query read recheck retrieve review search see show track verify view
    """,
    REFUND: "reimburse reimbursement repay",
    SEND: "e-mail email forward mail re-send resend share",
    UPDATE: "adjust adjustment alter amend amendment change correct correction edit modification modify set",
    CREATE: "file generate open raise",
    RUN: "exec execute rerun",
    "calculate": "calculation compute recalculate",
    "call": "callback phone ring",
    "cancel": "cancellation terminate termination",
    "deploy": "deployment redeploy release rollout",
    "escalate": "escalation",
    "exchange": "swap",
    "extend": "extension",
    "fix": "hotfix patch repair resolve",
    "investigate": "diagnose investigation",
    "remove": "delete deletion erase removal",
    "renew": "renewal",
    "replace": "replacement",
    "restart": "reboot",
    "ship": "despatch dispatch shipment",
    "transfer": "handoff",
    "unlock": "unblock",
    "waive": "waiver",
}
DEED_OF = {word: deed for deed, listing in SYNONYMS.items() for word in (deed, *listing.split())}

# These leave the deed to their object: "process the refund", "proceed with the exchange".
OPENERS = words("begin initiate proceed start submit")
LIGHT = OPENERS | words(
    "apply complete do finalise finalize finish go handle issue make perform process put succeed"
)
NOUN_DEEDS = words("""
    adjustment amendment callback cancellation change correction credit deletion deployment downgrade
    escalation exchange extension modification reboot refund reimbursement removal renewal reset restart
    return rollback transfer update upgrade waiver
""")
# Near enough to show to a person, but not the same: a credit is no refund.
KIN = (
    words("refund credit waive return"),
    words("send ship upload publish post deliver provide give"),
    words("update add remove upgrade downgrade exchange extend increase move switch reschedule reset"),
    words("fix deploy merge ship"),
    words("exchange replace"),
    words("read investigate"),
    words("escalate transfer"),
    words("book schedule create"),
)
# Words that say nothing of which thing was acted on.
FILLER = subject_words("""
    account ahead already available away correct current currently customer data detail entire exact first
    following full further immediately info information item latest method moment necessary new next original
    payment process promptly quick quickly real recent record relevant request requested result right said
    status straight successfully system today total updated user whole amount
""")
TOKEN = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*|[,;:()]")
ORIGIN = re.compile(r"\bfrom (?:\S+ ){1,3}?(?=to )", re.IGNORECASE)
PHRASE_ENDS = words("""
    , ; : ( ) about after against and as at because before by concerning for from if in into of on once over
    per re regarding since so that through to under until using via when whether which while with without
""")


def without_origin(text: str) -> str:
    """In "from Pro to Basic", Pro is what was left behind."""
    return ORIGIN.sub("", text)


def tokens(text: str) -> list[str]:
    return TOKEN.findall(CAMEL_HUMP.sub(" ", text).lower())


def deed_of(word: str) -> str:
    """Blank for a word that names no action."""
    base = base_form(word)
    return DEED_OF.get(word) or DEED_OF.get(base) or DEED_OF.get(word.removesuffix("s")) or base


def names_a_deed(word: str) -> bool:
    return is_noun_deed(word) or any(
        each in DEED_OF or each in KIND_OF_VERB for each in (word, base_form(word))
    )


def is_noun_deed(word: str) -> bool:
    return word.removesuffix("s") in NOUN_DEEDS


def are_kin(first: str, second: str) -> bool:
    return first == second or any(first in family and second in family for family in KIN)


def nouns(said: Sequence[str]) -> list[str]:
    """The stems, in order, of the words that tell one thing from another."""
    plain = (part for word in said if not any(map(str.isdigit, word)) for part in word.split("-"))
    return [stem for word in plain for stem in subject_words(word) if stem not in FILLER]


def first_phrase(said: Sequence[str]) -> list[str]:
    """The words of the first thing named: "order" in "into the status of the order for you"."""
    phrase: list[str] = []
    for word in said:
        if word not in PHRASE_ENDS:
            phrase.append(word)
        elif nouns(phrase) or any(map(str.isdigit, "".join(phrase))):
            break
    return phrase
