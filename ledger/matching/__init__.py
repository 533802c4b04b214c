"""Whether a record shows what was promised: a tool's result, a log entry or a later message.

Rules, not a model, because an exact match may close a commitment: it must hold every particular of the
promise, and anything that the rules do not understand falls short of it.
"""

from ledger.matching.entries import is_about, match_entry, only_solves_a_ticket, reports_a_setback
from ledger.matching.messages import claims, confirms, hands_over
from ledger.matching.promised import Match, Promised
from ledger.matching.tools import ToolUse, match_tool, proof_among

__all__ = [
    "Match",
    "Promised",
    "ToolUse",
    "claims",
    "confirms",
    "hands_over",
    "is_about",
    "match_entry",
    "match_tool",
    "only_solves_a_ticket",
    "proof_among",
    "reports_a_setback",
]
