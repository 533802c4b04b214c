"""How a turn opens in answer to the other side: with a yes, an undertaking, a no or thanks."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from ledger.extraction.clauses import trimmed, untimed
from ledger.extraction.dialogue.rejoining import LISTENING, Speech
from ledger.extraction.statements import spoken
from ledger.matching.subjects import subject_words
from ledger.matching.wording import phrases
from ledger.transcript import Span


class Assent(IntEnum):
    NONE = 0
    NOTED = 1
    """Thanks, or a sign of listening."""
    OKAY = 2
    """Agrees to what was asked, and otherwise only acknowledges."""
    YES = 3
    WILL_DO = 4


@dataclass(frozen=True, slots=True)
class Reply:
    """`span` holds the opening sentences that say only assent and timing; `rest` is what else is said."""

    assent: Assent
    span: Span
    rest: str = ""


WILL_DO = phrases(r"""
    \b(?:(?<!what i )(?<!what we )(?:will|shall|can) do(?! (?:the|an?|my|our|for|is)\b) | wilco
    | (?:won'?t|shan'?t) forget | (?:i|we) promise(?=\W*$) | consider (?:it|that|this) \w+
    | (?:you can )?count on (?:it|that|me|us) | without fail | as good as done
    | (?:made|making) a note to(?=\W*$)
    | leave (?:it|that|this|them|those|everything)(?: one| all)? (?:with|to) (?:me|us) | you have my word
    | (?:^|(?<=[,.!] )|(?:i'?m|we'?re|i am|we are) (?:right |all )?)(?:on it|on the case)
    | on my (?:to-?do )?list
    | (?:i|we) (?:\w+ly |sure )?(?:will|shall)(?=\W*$|[,.!]| indeed| thank| do so))\b
""")
YES = phrases(r"""
    \b(?:yes+ | go (?:right )?ahead | go for it | (?:please|let'?s|just) do(?: (?:it|that|so))?
    | ^do (?:it|that) | approved?
    | (?:please )?proceed | confirmed | i (?:confirm|agree) | agreed | affirmative | green light | lgtm
    | ship it | ^please(?=\W*$))\b
""")
OKAY = phrases(r"""
    \b(?:ye[ap]h? | yup | ya | yah | aye | y | sure(?: thing)? | ok(?:ay|ey)?(?:[ -]dokey?)? | kk? | alright
    | all right | (?:of )?course(?! \w{3}) | of course | certainly
    | absolutely | definitely | fine | (?:no|not a) (?:problem|prob|probs|worries|bother|trouble) | np
    | gladly | happily | why not | not at all | you(?:'ve)? got it
    | (?:happy|glad|delighted) to | (?:with|be (?:a|my)) pleasure | easily | copy that | fair enough
    | good idea
    | i (?:suppose|guess)(?: so)?(?=\W*$) | (?:shouldn'?t|won'?t) be (?:a problem|an issue)
    | (?:don'?t|can'?t) see why not
    | by all means | you bet | sounds (?:\w+ ){0,2}?(?:good|great|fine|perfect|plan) | works
    | (?:that'?d|that would|that'?ll|that will) (?:be|work|help) | i'?d (?:like|love) that | go on then | deal
    | right-?o | right you are | ^always(?=\W*$) | as you wish | very well
    | (?:i|we) can(?=\W*$| do| manage) | naturally | for sure | roger | if you (?:would|could) | doable)\b
    | 👍
    | \+1
""")
NOTED = phrases(r"""
    \b(?:thanks? | thank you | thx | ty | ta | cheers | appreciated? | great | perfect | brilliant | lovely
    | excellent | awesome
    | cool | good(?! (?:morning|afternoon|evening|day)) | wonderful | fantastic | got it | understood | noted
    | i see | right)\b
""")
THANKS = phrases(r"\b(?:thanks?|thx|ty|ta|cheers|appreciated?|bye|goodbye)\b")
REFUSAL = phrases(r"""
    n't\b(?! worry| forget| see why not| be a problem| be an issue)
    | \b(?:(?<!why )not(?! a (?:problem|bother)| to worry| at all)
    | no(?! (?:prob|worries|bother|trouble|rush))
    | nope | nah | neither | never | cannot | cant | wont | dont(?! worry) | unable | unfortunately | afraid
    | but | however)\b
""")
PLEASANTRIES = subject_words("""
    absolutely afternoon agree ah aha ahead alright amazing appreciate awesome best bother brilliant bye
    certainly cheers cool course dear definitely er erm evening excellent fab fantastic fine glad good goodbye
    great guess ha happy help helpful hmm idea ideal indeed kind lol lot love lovely madam many mate most
    morning mr mrs ms nice oh perfect plan pleasure problem promise regards relief right see sir sound
    splendid super suppose think totally trouble understand welcome wonderful work worry wow yep yup latest
    tops
""")
ANY_ASSENT = re.compile("|".join(each.pattern for each in (WILL_DO, YES, OKAY, NOTED)), re.IGNORECASE)
TIME_FIRST = phrases(
    r"(?:by|before|within|on|first|next|this|later|end|as soon|once|tomorrow|tonight|eod|\w+day)\b"
)
DONT_FORGET = phrases(r"\b(?:don'?t|do not|won'?t) forget to\b")
I_WONT = phrases(r"(?:(?:no|don'?t worry),? )?(?:i|we) (?:won'?t|shan'?t)\W*")
MOST_WORDS = 8
LONGEST_OPENING = 120


@lru_cache(maxsize=256)
def content_words(text: str) -> frozenset[str]:
    return subject_words(text) - PLEASANTRIES


def reply_of(speech: Speech, names: frozenset[str], heard: str) -> Reply | None:
    """`names` are the subject words of the speakers' names, which add nothing to "Will do, Piet"."""
    if (
        speech.sentences
        and I_WONT.fullmatch(speech.sentences[0].of(speech.text))
        and DONT_FORGET.search(heard)
    ):
        return Reply(Assent.WILL_DO, trimmed(speech.text, speech.sentences[0]))
    assent, end, taken = Assent.NONE, 0, 0
    for sentence in speech.sentences[:4]:
        said = spoken(sentence.of(speech.text))
        if len(said) > LONGEST_OPENING or not _is_bare(said, names):
            break
        assent, end, taken = max(assent, _assent(said)), sentence.end, taken + 1
    rest = " ".join(sentence.of(speech.text) for sentence in speech.sentences[taken : taken + 4])
    if not taken:
        return _leading(speech, rest)
    span = trimmed(speech.text, Span(speech.sentences[0].start, end))
    if assent is Assent.OKAY and THANKS.search(said := span.of(speech.text)) and not AGREES.search(said):
        assent = Assent.NOTED
    return Reply(assent, span, rest)


AGREES = phrases(r"\b(?:ye[ap]h?|yup|sure|please|sounds|would|that'?d|of course|certainly|absolutely)\b")
PAUSE = phrases(r"[,;:] | \s[-–—]\s | — | (?<=^yes)\s | (?<=^yeah)\s | (?<=ahead)\s | (?<=^approved)\s")


def _leading(speech: Speech, rest: str) -> Reply | None:
    """The assent that opens a longer sentence: "Yes, the evening flight"."""
    if not speech.sentences:
        return None
    start = speech.sentences[0].start
    opening = PAUSE.split(rest[:LONGEST_OPENING], maxsplit=1)[0]
    if len(opening) == len(rest) or not _is_bare(opening, frozenset()) or not (assent := _assent(opening)):
        return None
    return Reply(assent, Span(start, start + len(opening)), rest[len(opening) :].lstrip(",;:-–— "))


def _is_bare(said: str, names: frozenset[str]) -> bool:
    if "?" in said or len(content_words(said)) > MOST_WORDS or REFUSAL.search(said):
        return False
    rest = ANY_ASSENT.sub(",", said)
    if not content_words(rest) - names or LISTENING.fullmatch(said):
        return True
    return bool(rest != said or TIME_FIRST.match(said)) and not content_words(untimed(rest)) - names


def _assent(said: str) -> Assent:
    ladder = ((WILL_DO, Assent.WILL_DO), (YES, Assent.YES), (OKAY, Assent.OKAY), (NOTED, Assent.NOTED))
    unspoken = Assent.NOTED if LISTENING.fullmatch(said) and said.lower() != "sorry" else Assent.NONE
    return next((assent for pattern, assent in ladder if pattern.search(said)), unspoken)
