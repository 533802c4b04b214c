"""The team's own models, kept in the data folder under their checksums, so that none ever changes."""

import shutil
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings

from ledger.extraction.classifiers.base import ClassifierError
from ledger.extraction.classifiers.encoder import EncoderClassifier
from ledger.extraction.classifiers.sentence_model import MODEL_FILE, SentenceClassifier
from ledger.extraction.findings import Utterance
from ledger.extraction.model.graphs import GRAPHS, SHIPPED, TOKENIZER_FILE
from ledger.extraction.pipeline import Reader, read
from ledger.identity import digest
from ledger.transcript import Role

PROBE = Utterance("I'll send you the report tomorrow.", "", Role.AGENT)


def path_of(name: str) -> Path:
    """The shipped model has no name."""
    return settings.HOME / "models" / name if name else SHIPPED


def classifier_in(folder: Path) -> EncoderClassifier | SentenceClassifier:
    return SentenceClassifier(folder) if MODEL_FILE in _files(folder) else EncoderClassifier(folder)


def keep(folder: Path) -> str:
    """Copy a model folder into the store, and return its name there."""
    _try_out(folder)
    name = digest(*(_checksum(folder / file) for file in _files(folder)))[:12]
    kept = path_of(name)
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=kept.parent) as workshop:
            copy = Path(workshop, name)
            copy.mkdir()
            for file in _files(folder):
                shutil.copyfile(folder / file, copy / file)
            copy.rename(kept)
    return name


def _files(folder: Path) -> tuple[str, ...]:
    """A folder holds either a whole reader or a model that only scores sentences."""
    return *((MODEL_FILE,) if (folder / MODEL_FILE).exists() else GRAPHS.values()), TOKENIZER_FILE


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:16]


def _try_out(folder: Path) -> None:
    if missing := [file for file in _files(folder) if not (folder / file).is_file()]:
        raise ClassifierError(f"{folder} is not a model folder: it has no {' and no '.join(missing)}.")
    try:
        read([[PROBE]], Reader(classifier_in(folder)))
    except ClassifierError:
        raise
    except Exception as error:  # ONNX Runtime has no narrower base class.
        raise ClassifierError(
            f"The model in {folder} does not score sentences as ours do: {error}"
        ) from error
