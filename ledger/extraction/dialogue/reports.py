"""Finds a speaker's own word that work is finished."""

from ledger.extraction.action_kinds import KIND_OF_VERB, LIGHT_VERBS
from ledger.extraction.statements import active, imperative, subject_of
from ledger.extraction.verbs import base_form, is_past
from ledger.matching.wording import phrases, words
from ledger.transcript import Role

ADVERBS = r"(?:(?:just|now|already|also|all|\w+ly|gone ahead and|went ahead and) )*"
BARE = phrases(rf"""
    (?:^|[,–—-] )(?:(?:ok|okay|and|right|yes|yep) )?(?:(?:it|that|this|everything)(?:'?s| is| has been
    |'s been) )?{ADVERBS}
    (?:done|finished|completed?|sorted|fixed|resolved|sent|shipped|deployed|merged|all set|taken care of
    |handled|live)
    (?: now| already| and dusted| for you)?(?:[^\w?]*$|[,!] | [–—-]) | ^✅
""")
ACTIVE = phrases(rf"""
    (?:^(?:(?:yes|yep|yeah|ok|okay),? )?|\b(?:i|we|(?:our|the) (?:\w+ )?(?:team|engineer|technician|colleague)
    |our \w+(?= ha(?:s|ve) (?!been)))(?:'?ve| have| has)? ){ADVERBS}(?=([\w-]+))
""")
PASSIVE = phrases(
    rf"(?:'s|\b(?:has|have)) {ADVERBS}been {ADVERBS}([\w-]+) | \b(?:is|are|was|were) {ADVERBS}([\w-]+)"
)
NOT_SO = phrases(r"\? | n't\b | \b(?:not|never|no|nothing|if|once|when|until|whether|will|unless)\b | 'll")
GONE_THROUGH = phrases(r"""
    \b(?:(?:went|gone) (?:out|through|live) | (?:engineer|technician|fitter|driver) (?:came|visited|attended)
    | is (?:now )?(?:complete|live|on its way|back up))\b
""")
WHEN_DONE = phrases(r" (?:this (?:morning|afternoon)|yesterday|earlier|last \w+|already|(?:\w+ ){2}ago)\b.*")
NO_DEEDS = words("""
    approve ask charge consider find get have hear leave mention note see tell think watch read offer request
""")
DEEDS = (KIND_OF_VERB.keys() | LIGHT_VERBS | words("place resolve order sign refit rectify")) - NO_DEEDS


def claimed_work(sentence: str, role: Role) -> str | None:
    """The statement of the work that is said to be done, "" where it is not stated, or None for no claim."""
    if NOT_SO.search(sentence):
        return None
    for found in ACTIVE.finditer(sentence):
        rest = sentence[found.end(1) :]
        elliptical = found.start(1) == 0 and (is_past(found[1]) and base_form(found[1]) == found[1].lower())
        if _is_deed(found[1]) and not elliptical:
            return imperative(base_form(found[1]) + WHEN_DONE.sub("", rest)) if _has_object(rest) else ""
    if BARE.search(sentence):
        return ""
    if role is Role.CUSTOMER:
        return None
    for found in PASSIVE.finditer(sentence):
        subject = subject_of(sentence[: found.start()])
        if subject and _is_deed(found[1] or found[2]):
            return active(subject, sentence[found.start(1 if found[1] else 2) :])
    return "" if GONE_THROUGH.search(sentence) else None


def _has_object(rest: str) -> bool:
    return (
        rest[:1] == " "
        and rest[1:2].isalnum()
        and not rest.startswith(
            (" and ", " now", " for you", " this morning", " yesterday", " today", " already")
        )
    )


def _is_deed(word: str) -> bool:
    return is_past(word) and base_form(word) in DEEDS
