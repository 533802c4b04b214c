"""Takes the speaker and the listener out of an action, so that it reads the same to anyone."""

from ledger.matching.wording import phrases

PERSON = r"(?:you|u|me|us)(?: (?:all|both|guys))?"
CONTACTING = "reach|follow|speak|talk|write|respond|reply|check|meet|send|come|touch|work"
ADDRESSED = "send|e-?mail|text|post|mail|call|ring|phone|give|forward|ship|resend|message|drop|shoot|issue"
OURS = phrases(r"\b(?:your|ur|my|our)(?: own)?\b")
REWRITES = tuple(
    (phrases(pattern), replacement)
    for pattern, replacement in (
        (
            rf"\b(?:get|come|circle) back(?: to {PERSON}\b|(?! to))"
            rf" | \bbe (?:back )?in (?:touch|contact)(?: with {PERSON})?",
            "follow up",
        ),
        (rf"(?:^|(?<=and ))revert(?: back)?(?: to {PERSON})?(?=$| with| on)", "follow up"),
        (rf"\blet {PERSON} know(?= (?:wh|how|if|the\b))", "report"),
        (rf"\blet {PERSON} know\b | \b(?:update|notify|inform) {PERSON}\b", "give an update"),
        (rf"\bkeep {PERSON} (?:posted|updated|informed|in the loop)", "give updates"),
        (rf"\bgive {PERSON} a (?:call|ring|bell|buzz)(?: back)?", "call back"),
        (
            rf"^(?:have|get) (?!.*\b(?:{CONTACTING})\b)(.{{1,80}}?)(?: (?:over|out|across|back|off|sent))*"
            rf" (?:(?:to|with) {PERSON}|in your inbox)\b",
            r"send \1",
        ),
        (rf"^(?:get|let) {PERSON} (?:have )?(?=(?:an?|the|some|those|that|your)\b)", "send "),
        (rf"^(call|ring|phone) {PERSON}$", r"\1 back"),
        (rf"\b(text|message|note) {PERSON}\b(?! (?:an?|the|your|my|our|it)\b)", r"send a \1"),
        (rf"\be-?mail {PERSON}(?=$| (?:with|about|on|at|to|back)\b)", "send an email"),
        (rf"\b(?:contact|ping) {PERSON}\b", "get in touch"),
        (r"\band will ", "and "),
        (rf"\bwrite to {PERSON}\b", "reply in writing"),
        (
            rf"\b({ADDRESSED}) {PERSON}\b",
            r"\1",
        ),
        (rf" (?:over |out |across )?to {PERSON}\b(?!')", ""),
        (OURS.pattern, "the"),
    )
)


def reworded(action: str) -> str:
    """ "get your quote over to you" gives "send the quote"."""
    for pattern, replacement in REWRITES:
        action = pattern.sub(replacement, action)
    return action
