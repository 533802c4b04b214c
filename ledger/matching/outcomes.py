"""What a record says came of the attempt.

There are too many ways to say "it did not happen" to list them, so `affirms` asks for the opposite.
"""

import re

from ledger.matching import deeds
from ledger.matching.subjects import CAMEL_HUMP
from ledger.matching.wording import phrases, words

REFUSED = phrases(r"""
    n't\b | \b(?:not | never | cannot | unable | fail(?:ed|s|ure|ing)? | declined | denied | rejected
    | refused | bounced | undeliver\w+ | unsuccessful\w* | aborted | timed out | forbidden | unauthori[sz]ed
    | invalid | insufficient | ineligible | errors? | exception | reversed | reverted | rolled back | voided
    | skipped | unchanged | unavailable | nothing | no (?:such|\w+ (?:was|were|found|made|issued|sent))
    | exit ?(?:code|status)"?:? [1-9]\d* | code"?: ?"?[45]\d\d)\b
""")
UNSETTLED = phrases(r"""
    \?(?!\w) | 'll\b | \b(?:pending | queued | scheduled | awaiting | waiting | processing | in progress
    | on hold | will | would | should | must | to be | to do | todo | planned | needs? | requires? | required
    | proposed | promised | attempt\w* | tried | trying | retry\w* | partial\w* | partly | approval | review
    | estimated? | eligible | if | asked | asks | wants | says | said | claims | reportedly | by mistake)\b
""")
REHEARSED = phrases(r"\b(?:dry[ -]run | simulat\w+ | sandbox | staging | test mode | preview | draft\w*)\b")
BEGUN = phrases(
    r"\b(?:(?<!'s )(?<!per )request(?:ed)?(?! id) | initiated | submitted | started | approved)\b"
)
UNDONE = phrases(r"\b(?:cancell?ed | disputed | expired | recalled | returned | undone | withdrawn)\b")
SOLVED_TICKET = phrases(r"""
    \b(?:ticket|case|conversation|chat|thread)\b[^\n]{0,80}?\b(?:solved|closed|resolved|done|completed)\b
    | \b(?:solved|closed|resolved)\b[^\n.;]{0,20}?\b(?:ticket|case|conversation|chat|thread)\b
    | \b(?:status:?|marked(?: as)?) solved\b
""")
SUCCESS = words("""
    200 201 204 complete completed confirmed delivered done ok paid passed settled succeeded success
    successful successfully true
""")
HEALTHY = words("active healthy online running")
VERDICT_FIELD = re.compile(
    r"""(?:status|state|result|outcome|message|detail|warning)["']?[:=] ?["']?([^"';,{}\[\]\n]+)""", re.I
)
POSTAL_STATE = re.compile(r"(\bcity\b[^{}]{0,120}?)\bstate\b", re.I)
# A field that is false or empty says the opposite of its name.
ABSENT = re.compile(
    r"""\b([\w-]{1,40}+)["']?[:=] ?((?:false|null|none|no)\b|0(?![.\w])|\[\]|""|\{\})""", re.I
)
NOT_DONE = phrases(r"(?:success|ok|done|live_?mode|count|\w+ed|\w+[ai]ble|can_?\w+|sent|paid)$")
BAD_NEWS = phrases(r"fail|err|skip|reject|declin|den|revers|requir|need|lock|disput")


def plain(record: str) -> str:
    """Field names as words, with `"error": null` left out and `"sent": false` spelled "not"."""
    return CAMEL_HUMP.sub(" ", ABSENT.sub(_absence, record)).replace("_", " ")


def affirms(phrase: str, deed: str, also: frozenset[str] = frozenset()) -> bool:
    """Whether a status or a sentence says "success", or has the deed in the past tense."""
    said = deeds.tokens(phrase)
    reported = (deeds.deed_of(word) for word in said if deeds.is_past(word))
    return not (SUCCESS | also).isdisjoint(said) or any(
        deeds.are_kin(each, deed) or each in deeds.LIGHT - deeds.OPENERS for each in reported
    )


def fields_affirm(record: str, deed: str, also: frozenset[str] = frozenset()) -> bool:
    """Whether every status and message among a record's fields does."""
    record = POSTAL_STATE.sub(r"\1", record)
    return all(affirms(value, deed, also) for value in VERDICT_FIELD.findall(record) if value.strip())


def _absence(field: re.Match[str]) -> str:
    is_denial = field[2].lower() in ("false", "no", "0") and not BAD_NEWS.search(field[1])
    return " not " if is_denial and NOT_DONE.match(field[1]) else " "
