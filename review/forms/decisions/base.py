"""What every decision on a commitment has."""

from datetime import datetime
from typing import Any, ClassVar, TypedDict

from django import forms

from ledger.models import Actor, Commitment

LONGEST_TEXT = 2000


class By(TypedDict):
    actor: Actor
    now: datetime
    version: int


class Decision(forms.Form):
    """It knows its key, when it is offered, and the action that it calls.

    A form for many rows has no `commitment`. If it `moves_on`, the next row opens afterwards.
    `apply` may leave a `sequel`: one more sentence for the notice.
    """

    slug: ClassVar[str]
    title: ClassVar[str]
    key: ClassVar[str] = ""
    done: ClassVar[str]
    moves_on: ClassVar[bool] = True
    in_bulk: ClassVar[bool] = False
    undoable: ClassVar[bool] = True
    wide: ClassVar[bool] = False

    def __init__(self, data: Any = None, commitment: Commitment | None = None) -> None:
        super().__init__(data, auto_id=f"{self.slug}-{'one' if commitment else 'many'}-%s")
        self.sequel = ""
        self.prepare(commitment)

    @classmethod
    def permits(cls, actor: Actor) -> bool:
        return actor.decides

    @classmethod
    def is_offered(cls, commitment: Commitment, actor: Actor) -> bool:
        return commitment.is_unclosed

    def prepare(self, commitment: Commitment | None) -> None:
        """Set the choices and the initial values."""

    def apply(self, commitment: Commitment, by: By) -> None:
        raise NotImplementedError
