"""How often a record is taken to show a commitment, rightly and wrongly."""

from pathlib import Path

from ledger.extraction.classifiers.encoder import action_kind
from ledger.matching import Match, Promised, ToolUse, match_entry, match_tool
from ledger.sources.tool_results import has_failed
from review.accuracy.case_files import CASES, Row, read_rows
from review.accuracy.figures import Figure

COUNTERPARTY = "Noor Haddad"


def measure(data: Path | None = None) -> list[Figure]:
    """All cases are model-written and model-labelled. Most that show nothing are near misses.

    The held-out cases first gave two wrong exact matches, since mended, so they flatter that figure.
    """
    return [*_figures("held-out", closed=0.8, found=0.95), *_figures("tuned", closed=0.85, found=0.95)]


def match(case: Row) -> Match:
    promised = Promised(
        case["statement"], action_kind(case["statement"]), case.get("context", ""), COUNTERPARTY
    )
    if "entry" in case:
        return match_entry(promised, case["entry"])
    use = ToolUse(case["tool"], case["arguments"], case["result"], has_failed(case["result"]))
    return match_tool(promised, use)


def _figures(split: str, *, closed: float, found: float) -> list[Figure]:
    cases = read_rows(CASES / f"evidence-{split}.jsonl")
    true = [match(case) for case in cases if case["shows_it"]]
    false = [match(case) for case in cases if not case["shows_it"]]
    return [
        Figure(f"Near misses that match exactly ({split})", false.count(Match.EXACT), len(false), at_most=0),
        Figure(f"Near misses suggested ({split})", false.count(Match.LIKELY), len(false), at_most=0.55),
        Figure(f"True records that match exactly ({split})", true.count(Match.EXACT), len(true), closed),
        Figure(f"True records at least suggested ({split})", sum(map(bool, true)), len(true), found),
    ]
