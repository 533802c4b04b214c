"""What a text is about, as a set of words that can be compared with another text's."""

import re
from functools import lru_cache

import snowballstemmer

from ledger.matching.wording import words

WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
COMPOUND = re.compile(r"[^\W_]+(?:[-_.@/:][^\W_]+)*")
CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
LONGEST_WORD = 40
FUNCTION_WORDS = words("""
    a about after again all also am an and another any anything are as at back be because been before being
    both but by can could did do does doing done down each either else even false for from get gets getting
    go going gonna got had has have having he hello her here hey hi him his how i if ill im in into is it
    its ive just kindly let like may me might more much must my no none not now null of off oh ok okay on
    once one only onto or our ours out over please really shall she should so some something soon sorry
    still such sure than thank thanks that thats the their them then there these they thing things this
    those through to too true uh um until up us very was we well were what when where whether which while
    who why will with would yeah yes yet you your yours
""")
# The past forms that a stemmer cannot undo, of verbs that name work.
IRREGULAR = dict(
    pair.split(":")
    for pair in words("""
        began:begin begun:begin brought:bring found:find froze:freeze frozen:freeze gave:give given:give
        made:make met:meet paid:pay ran:run rang:ring re-sent:resend repaid:repay reran:rerun resent:resend
        sent:send spoke:speak taken:take told:tell took:take unfrozen:unfreeze withdrawn:withdraw
        withdrew:withdraw written:write wrote:write did:do done:do got:get went:go gone:go
    """)
)


@lru_cache(maxsize=2048)
def subject_words(text: str) -> frozenset[str]:
    """Stemmed content words and identifiers, from prose, tool names and JSON alike."""
    bare = (_bare(word) for word in WORD.findall(CAMEL_HUMP.sub(" ", text)))
    stems = {stem(word) for word in bare if word.isalpha() and len(word) > 1 and word not in FUNCTION_WORDS}
    return frozenset(stems) | identifiers(text)


def identifiers(text: str) -> frozenset[str]:
    """Order numbers, amounts, addresses and the like, each kept whole so that eu-west-1 is not eu-west-2."""
    return frozenset(
        token for token in COMPOUND.findall(text.lower()) if "@" in token or any(map(str.isdigit, token))
    )


def _bare(word: str) -> str:
    word = word.lower().replace("’", "'")
    return "" if word.endswith("n't") else word.partition("'")[0]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if len(word) > LONGEST_WORD:
        return word
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(IRREGULAR.get(word, word)))
