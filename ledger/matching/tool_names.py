"""What a tool does, going by its name: `cancel_order`, `refunds.create`, `mcp__crm__getContact`."""

import re
from functools import lru_cache

from ledger.matching import deeds
from ledger.matching.wording import words

SHELLS = words("bash cmd command powershell sh shell terminal")
LOOKING = re.compile(r"""(?:^|["'] ?: ?["'])(?:cat|echo|find|grep|head|less|ls|rg|sed -n|tail|wc|which)\b""")
LOOKUPS = words("details history info policy status")
ALSO_NOUNS = words("book call charge email file list log mail message note open phone post report text")
# A tool with one of these in its name only prepares the deed.
REHEARSALS = words("""
    can draft dry eligibility estimate mock prepare preview propose queue request schedule simulate undo
""")


def purpose(tool: str, arguments: str) -> tuple[str, frozenset[str]]:
    """Its deed, blank if that is unclear, and the things that its name says it acts on."""
    deed, things = _purpose(tool)
    is_a_look = deed == deeds.RUN and not things and LOOKING.search(arguments[:200])
    return deeds.READ if is_a_look else deed, things


@lru_cache(maxsize=1024)
def _purpose(tool: str) -> tuple[str, frozenset[str]]:
    said = [part for word in deeds.tokens(tool.rpartition("__")[2]) for part in word.split("-")]
    if not SHELLS.isdisjoint(said):
        return deeds.RUN, frozenset()
    verbs = (word for word in said if deeds.names_a_deed(word) and not word.endswith(("ed", "ing")))
    verb = min(verbs, key=lambda word: word in ALSO_NOUNS or deeds.is_noun_deed(word), default="")
    rest = [word for word in said if word != verb and word not in deeds.LIGHT]
    is_light = verb in deeds.LIGHT or deeds.deed_of(verb) in (deeds.CREATE, deeds.SEND)
    if is_light and rest and deeds.deed_of(rest[-1]) in deeds.MONEY:
        verb = rest.pop()
    deed = deeds.deed_of(verb) if verb else deeds.READ
    if deed == deeds.READ or (deed not in deeds.BROAD and not LOOKUPS.isdisjoint(rest[-1:])):
        return deeds.READ, frozenset(deeds.nouns(said))
    return deed if REHEARSALS.isdisjoint(rest) else "", frozenset(deeds.nouns(rest))
