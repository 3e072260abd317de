"""Surveys on disk. One is found again for as long as the files and the way that they are read stay the same."""

from contextlib import suppress
from pathlib import Path

from tok.base.errors import TokError
from tok.base.files import digest, read_record, storable, to_json, write_file
from tok.base.paths import cache
from tok.corpus.parts import Part
from tok.corpus.survey.groups import Survey

LEAST_BYTES = 1_000_000  # a smaller corpus is surveyed faster than its survey is loaded
_MOST_KEPT = 64


def load(parts: list[Part], seed: int) -> Survey | None:
    if path := _path(parts, seed):
        with suppress(TokError, OSError):  # it can always be made again
            found = read_record(Survey, path)
            path.touch()
            return found
    return None


def keep(parts: list[Part], seed: int, survey: Survey) -> None:
    """Store a survey, and delete those that were used longest ago."""
    if path := _path(parts, seed):
        with suppress(OSError):  # a job needs no cache
            cache().mkdir(parents=True, exist_ok=True)
            path.parent.mkdir(mode=0o700, exist_ok=True)  # a survey quotes its corpus
            write_file(path, to_json(storable(survey)))
            for old in sorted(path.parent.glob("*.json"), key=lambda each: each.stat().st_mtime)[:-_MOST_KEPT]:
                old.unlink()


def _path(parts: list[Part], seed: int) -> Path | None:
    """Return where a survey is stored, or None if it is too small to store or a change of its files would not show."""
    is_stamped = all(part.source.files and all(file.stamp for file in part.source.files) for part in parts)
    if not is_stamped or sum(part.size for part in parts) < LEAST_BYTES:
        return None
    return cache() / "surveys" / f"{digest(Survey.version, seed, parts)}.json"
