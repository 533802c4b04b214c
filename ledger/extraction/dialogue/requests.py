"""The action that a clause asks for."""

from ledger.extraction.action_kinds import KIND_OF_VERB, LIGHT_VERBS
from ledger.extraction.clauses import untimed
from ledger.extraction.statements import PREAMBLE, active, imperative, obtaining
from ledger.extraction.verbs import base_form, is_gerund, is_imperative, is_past
from ledger.matching.wording import phrases, words
from ledger.transcript import Role

YOU = r"(?:you(?: guys| all)?|u|ya|someone|somebody|anyone|one of you|your? \w+)"
BEFORE_A_VERB = phrases(rf"""
    \b(?:(?:can|could|would|will|might) {YOU} (?:be able to |be (?:so )?(?:kind|good) (?:enough
    |as) to |mind )?(?!like|prefer)
    | (?:are you able|is it possible|would it be possible|any way|be possible|(?:much|any) trouble)
    (?: for you)? to\s
    | (?:if|chance|think|hoping|hope|reckon|suppose|way)(?: that)? {YOU} (?:could|can|would|might)\s
    | (?:need|want|like|ask|love|trouble|get) {YOU} to\s | (?:do you )?mind\s | (?:can|could) we\s
    | (?:someone|somebody|you)(?:'ll)? (?:has|have|needs?|ought) to\s | (?:forget|remember|be sure) to\s
    | (?:please|pls|plz|kindly),?\s | (?:we|you|someone) (?:should|must)\s | (?:you|someone) able to\s
    | (?:will|would|might) you be\s(?=\w+ing) | (?:asking|asked) (?:you )?to\s
    | you(?:'ll|'d| will| would) be able to\s
    | (?:how about|why don'?t) you\s | ^do (?!you\b|i\b|we\b|they\b))
""")
OWN_WISH = phrases(
    r"\b(?:(?:'d|would|id) (?:also )?(?:like|love) to | (?:want|need|wish)(?:ed)? to | (?:can|could|may) i)\s"
)
BEFORE_A_THING = phrases(r"""
    \b(?:(?:can|could|may|might) (?:i|we) (?:please |also |just )?(?:get|have|expect)
    | (?:chance|way) of getting | (?:any )?chance of
    | be (?:\w+ ){0,2}grateful for | (?:counting|relying) on you for | (?:'d|would|id) (?:also )?
    (?:like|love|appreciate|need) | (?:help|helpful|great|good|useful|nice|handy) to (?:have|get)
    | (?:'?m|'re|am|are) after | (?:i|we) could (?:do with|use)
    | (?:^|i |we |and |'ll |will |going to |gonna )(?:still |also |really |just |do )?(?:need|want|require
    |request)
    | (?:asking|waiting|looking) for | requesting)\s(?!to\b|it if)
""")
DELIVERED = phrases(r"""
    (?:\b(?:can|could|if) )((?:the|my|our) (?:\w+ ){1,3}?)(?:could |can )?(?:reach|be with|get to) (?:me|us)\b
""")
HAVE_SOMEONE = phrases(
    r"have (?:the \w+|someone|somebody) (?:call|ring|phone|e-?mail|text|contact|come|send|check|look)\b"
)
GETTING = phrases(r"^get (?=an? |the |some )(?!(?:\w+ ){2,3}to (?!me\b|us\b|the\b))")
PASSIVE_CUE = phrases(r"\b(?:needs?|wants|be)\b")
NEEDS_DOING = phrases(r"""
    (?:^|\b(?:so|and) )(?!so |and )((?:\S+ ){1,6}?)(?:(?:still |also |really )?(?:needs?|wants|has
    |have) (?:to be )?
    |(?:should|must) be )(\w+(?:ing|ed|nt|set)\b.*)
""")
COULD_BE_DONE = phrases(r"\b(?:can|could) ((?:\S+ ){1,6}?)(?:please )?be (\w+.*)")
HAND_OFF = phrases(r"""
    (?:^(.{1,80}?)(?: (?:is|are|now|all))* )?\b(?:ready|up|waiting) for (?:your |a |another |final )?
    (review|approval|sign-?off|testing|qa|signature|look)\b | \bover to you\b | \bptal\b
""")
HAND_OFF_VERBS = {
    "approval": "approve",
    "testing": "test",
    "qa": "test",
    "signature": "sign",
    "signoff": "approve",
}
COMMAND = phrases(r"""
    (?:(?:when|once|if|as soon as|after) [^,]{1,80}, )?(?:(?:and|also|just|then|so|ok|okay|oh|yes|either),? )*
    (\w+) (?:me|us|the|my|our|it|an?|this|that|them|over|sure)\b
""")
COMMAND_VERBS = (KIND_OF_VERB.keys() | LIGHT_VERBS | words("let keep")) - words("have do see think tell take")
NO_DEEDS = words(
    "be know believe imagine note see say think understand enjoy accept excuse forgive find do thank"
)


def requested_action(clause: str, role: Role) -> str:
    """An imperative statement of what is asked for, or "" where nothing is."""
    wish = "" if role.is_ours else _wish(clause)
    return _after_cue(clause) or _passive(clause) or wish or _hand_off(clause) or _command(clause)


def _after_cue(said: str) -> str:
    for cue in BEFORE_A_VERB.finditer(said):
        action = imperative(untimed(said[cue.end() :]))
        verb = action.partition(" ")[0]
        if (is_imperative(verb) or verb in KIND_OF_VERB) and (
            verb not in NO_DEEDS or action.startswith(("do the", "find out", "see if", "see to"))
        ):
            return obtaining(action.removeprefix("get ")) if GETTING.match(action) else action
    return ""


def _passive(said: str) -> str:
    if PASSIVE_CUE.search(said) and (found := NEEDS_DOING.search(said) or COULD_BE_DONE.search(said)):
        verb = found[2].partition(" ")[0].strip("?.,")
        perfect = found[0].endswith((f"has {found[2]}", f"have {found[2]}"))
        if (is_past(verb) or is_gerund(verb)) and not perfect:
            return active(found[1].strip(), untimed(found[2].rstrip("?")))
    return ""


def _wish(said: str) -> str:
    if cue := BEFORE_A_THING.search(said):
        return obtaining(untimed(said[cue.end() :]))
    if found := DELIVERED.search(said):
        return imperative(f"send {found[1]}")
    if cue := OWN_WISH.search(said):
        predicate = PREAMBLE.sub("", said[cue.end() :])
        verb = predicate.partition(" ")[0].lower()
        if base_form(verb) == verb and verb not in NO_DEEDS | {"ask"}:
            return imperative(untimed(predicate))
    return ""


def _hand_off(said: str) -> str:
    if not (found := HAND_OFF.search(said)):
        return ""
    verb = HAND_OFF_VERBS.get((found[2] or "").lower().replace("-", ""), "review")
    return active(found[1] or "it", verb)


def _command(said: str) -> str:
    if HAVE_SOMEONE.match(said):
        return imperative(untimed(said))
    found = COMMAND.match(said)
    if not found or found[1].lower() not in COMMAND_VERBS:
        return ""
    predicate = said[found.start(1) :]
    if found[1].lower() == "let" and not predicate.lower().startswith(
        ("let me know", "let us know", "let me have")
    ):
        return ""
    return imperative(untimed(predicate))
