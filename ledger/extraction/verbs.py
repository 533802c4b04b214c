"""What a dictionary knows about English verbs."""

from functools import lru_cache

from lemminflect import getAllInflections, getAllLemmas

from ledger.matching.wording import words

# Verbs of office and support work that the dictionary lacks or lists only as nouns.
JARGON = words("""
    action backport courier credit debug dm email escalate expedite invoice message onboard patch ping
    provision rsvp text triage whatsapp whitelist
""")
PREFIXES = ("re-", "re", "un", "de", "e-")


@lru_cache(maxsize=20_000)
def base_form(word: str) -> str:
    """The imperative of any form of a verb ("sent" gives "send"), or "" for a word that is no verb."""
    word = word.lower()
    if word == "resent":  # The dictionary knows only the feeling.
        return "resend"
    if found := _listed(word):
        return found
    for prefix in PREFIXES:
        if (
            word.startswith(prefix)
            and len(word) > len(prefix) + 2
            and (found := _listed(word[len(prefix) :]))
        ):
            return prefix + found
    return ""


def _listed(word: str) -> str:
    if lemmas := getAllLemmas(word, upos="VERB").get("VERB"):
        return str(lemmas[0])
    stems = (word, word.removesuffix("ed"), word.removesuffix("d"), word.removesuffix("ing"), word[:-3] + "e")
    return next((stem for stem in stems[: 5 if word.endswith("ing") else 3] if stem in JARGON), "")


def is_imperative(word: str) -> bool:
    return bool(word) and base_form(word) == word.lower()


def is_noun(word: str) -> bool:
    return bool(getAllLemmas(word.lower(), upos="NOUN"))


def is_gerund(word: str) -> bool:
    return word.lower().endswith("ing") and base_form(word) not in ("", word.lower())


@lru_cache(maxsize=20_000)
def is_past(word: str) -> bool:
    """Whether the word can be a past tense or past participle, as "refunded", "sent" and "reset" can."""
    word = word.lower()
    base = base_form(word)
    if not base or word.endswith(("ing", "s")):
        return False
    if base != word:
        return True
    return word in getAllInflections(base, upos="VERB").get("VBD", ())
