"""Measurements, kept in the workspace so that no tokenizer encodes the same text twice."""

import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tok.analysis import measurement as measurements
from tok.analysis.measurement import Measurement
from tok.base import progress
from tok.base.errors import TokError
from tok.base.files import digest, write_file
from tok.corpus.documents import Skipped
from tok.corpus.plan import Plan
from tok.corpus.running import Workers
from tok.corpus.split import Split, choose_split
from tok.tokenizer.tokenizer import Tokenizer
from tok.workspace import store

NO_SPLIT = Split(val_frac=0)


@dataclass(frozen=True)
class Bench:
    """A corpus, ready to measure tokenizers on."""

    plan: Plan
    split: Split | None
    workers: Workers
    by_line: bool = False
    allow_special: bool = False

    def key(self, tokenizer: Tokenizer, side: str) -> str | None:
        if self.plan.fingerprint is None:
            return None
        split = None if side == "all" else self.split
        return digest(measurements.VERSION, self.plan.fingerprint, side, split, tokenizer.sha256, self.allow_special)

    def measure(self, wanted: Sequence[tuple[Tokenizer, str]], *, keep: bool = True) -> list[Measurement]:
        """One for each tokenizer and side. Those that are not stored are made in one pass."""
        keys = [self.key(tokenizer, side) for tokenizer, side in wanted]
        found = {index: kept for index, key in enumerate(keys) if key and (kept := stored(key))}
        if missing := [index for index in range(len(wanted)) if index not in found]:
            from tok.analysis.measuring import measure  # loads Numba, which stored measurements never need

            families = [(wanted[index][0].family, wanted[index][1]) for index in missing]
            made = measure(
                self.plan,
                families,
                self.split or NO_SPLIT,
                self.workers,
                by_line=self.by_line,
                allow_special=self.allow_special,
            )
            for index, measurement in zip(missing, made, strict=True):
                found[index] = measurement
                if keep and (key := keys[index]):
                    _keep(key, measurement)
        return [found[index] for index in range(len(wanted))]

    def require_text(self, measurement: Measurement, side: str) -> None:
        if measurement.groups:
            return
        if side == "all":
            raise self.plan.nothing_to_read(measurement.skipped)
        raise TokError(f"The {side} side of the split is empty. Change --val-frac, or use --split-by tail or --on all.")


def split_for(plan: Plan, on: str, val_frac: float, seed: int, split_by: str | None) -> Split | None:
    if on not in ("all", "train", "val"):
        raise TokError(f"--on is all, train or val, not {on!r}.")
    if on == "all":
        Split("hash", val_frac, seed)  # still refuses values that are out of range
        return None
    return choose_split(plan, val_frac, seed, split_by)


def stored(key: str) -> Measurement | None:
    try:
        return Measurement.from_bytes(store.measurement_path(key).read_bytes())
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):  # it can always be made again
        return None


def _keep(key: str, measurement: Measurement) -> None:
    try:
        write_file(store.measurement_path(key), measurement.to_bytes())
    except OSError as error:
        progress.note(f"The measurement could not be kept: {error}.")


def was_trained_on(training: Mapping[str, Any], plan: Plan) -> bool:
    trained = training.get("corpus") or {}
    if plan.is_stream:
        return False
    has_same_files = trained.get("files_fingerprint", "") == plan.files_fingerprint
    return has_same_files or trained.get("sources") == plan.record()["sources"]


def announce(skipped: Skipped, warnings: Sequence[str] = ()) -> None:
    """Nothing is left out in silence."""
    if skipped.counts:
        is_loss = any(reason.startswith(("unreadable", "boundary")) for reason in skipped.counts)
        (progress.warn if is_loss else progress.note)(f"Skipped {skipped.summary()}")
    for warning in warnings:
        progress.warn(warning)
