"""The team's own macros, which a lead has said are no commitments. No words are stored here."""

import unicodedata

from django.db import models

from ledger.models.commitments import Commitment
from ledger.models.conversations import Quoting
from ledger.models.people import Actor
from ledger.models.tombstones import seal


class MutedText(models.Model):
    """A text, known by the keyed hash of its letters. `source` is the commitment that the lead dismissed."""

    key = models.CharField(max_length=32)
    source = models.ForeignKey(Commitment, models.PROTECT, related_name="+")
    muted_by = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    muted_at = models.DateTimeField()
    in_force = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["key"], condition=models.Q(in_force=True), name="muted_once")
        ]

    def __str__(self) -> str:
        return f"muted text {self.pk}"

    @staticmethod
    def key_of(text: str) -> str:
        """Case, spacing, punctuation and digits make no difference. Blank for a text without letters."""
        letters = "".join(filter(str.isalpha, unicodedata.normalize("NFKC", text).casefold()))
        return letters and seal(f"muted:{letters}")


class MutedSentence(Quoting):
    """Where a muted text took effect, so that unmuting can take that back.

    `removed` is the record that stood for its debt. `kept_out` says that a reading of it was not recorded.
    """

    text = models.ForeignKey(MutedText, models.PROTECT, related_name="sentences")
    removed = models.ForeignKey(Commitment, models.PROTECT, null=True, related_name="+")
    kept_out = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["turn", "revision", "start"], name="muted_sentence_identity")
        ]

    def __str__(self) -> str:
        return f"muted sentence {self.pk}"
