"""A readable way to write down lists of words and phrases."""

import re

LAYOUT = re.compile(r"\s*\n\s*(?:(\|) )?| (\|) ")
CLASS_OR_APOSTROPHE = re.compile(r"\\.|(\[[^\]]*\])|(')")


def words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def phrases(source: str) -> re.Pattern[str]:
    """Compile a pattern that ignores case and takes either apostrophe.

    Line breaks and the spaces in " | " are layout. Any other space stands for itself.
    """
    compact = LAYOUT.sub(lambda layout: layout[1] or layout[2] or "", source)
    return re.compile(CLASS_OR_APOSTROPHE.sub(_either_apostrophe, compact), re.IGNORECASE)


def _either_apostrophe(found: re.Match[str]) -> str:
    return "['’]" if found[2] else found[0].replace("'", "'’")
