"""Measuring tokenizers on a corpus. Results are kept in the workspace, so that none encodes the same text twice."""

import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tok.analysis.measure import measurement as measurements
from tok.analysis.measure.measurement import Measurement
from tok.base import progress
from tok.base.errors import TokError
from tok.base.files import digest, write_file
from tok.base.messages import Wording, opt, quoted
from tok.base.paths import home
from tok.chat.screening import ScreenChats
from tok.corpus.split.seen import CorpusSignature, Seen
from tok.corpus.split_corpus import SplitCorpus
from tok.tokenizer.tokenizer import Tokenizer

Item = TypeVar("Item")

TOKENIZERS_PER_PASS = 2  # each takes tens of megabytes and more, while reading again is cheap beside encoding
_VOCAB_SIZE_PER_PASS = 250_000  # an open tokenizer takes about a kilobyte per token


@dataclass(frozen=True)
class Evaluator:
    """Measures tokenizers on one corpus, and finds the measurements that are stored."""

    corpus: SplitCorpus
    by_line: bool = False
    allow_special: bool = False
    screen: ScreenChats | None = None  # for conversations, with the template of each tokenizer
    # Whether --on-error skip leaves out a document that a tokenizer cannot encode. It does so for all tokenizers of a
    # pass, so the measurements of two passes may then be of different text.
    may_skip: bool = False

    def key(self, tokenizer: Tokenizer, split_name: str) -> str | None:
        """Return the key under which a measurement is stored, or None for a stream, whose measurements are not."""
        if self.corpus.plan.fingerprint is None:
            return None
        split = None if split_name == "all" else self.corpus.split
        chat = [self.screen.fingerprint, tokenizer.name] if self.screen else []
        # Under the plain key, a stored measurement of parallel tables may have counted their syntax.
        version = f"{measurements.VERSION}, by row" if self.by_line else measurements.VERSION
        return digest(
            version, self.corpus.plan.fingerprint, split_name, split, tokenizer.sha256, self.allow_special, *chat
        )

    def passes(self, tokenizers: Sequence[Item], vocab_size: Callable[[Item], int]) -> list[list[Item]]:
        """Group the tokenizers that are to be opened and measured together. A stream allows only one pass."""
        passes: list[list[Item]] = []
        for each in tokenizers:
            joined = [*passes[-1], each] if passes else []
            fits = len(joined) <= TOKENIZERS_PER_PASS and sum(map(vocab_size, joined)) <= _VOCAB_SIZE_PER_PASS
            if joined and (fits or not self.corpus.plan.can_be_reread):
                passes[-1] = joined
            else:
                passes.append([each])
        return passes

    def measure(self, wanted: Sequence[tuple[Tokenizer, str]], *, keep: bool = True) -> list[Measurement]:
        """Return a measurement for each tokenizer and split. Those that are not stored are made in one pass."""
        keys = [self.key(tokenizer, split_name) for tokenizer, split_name in wanted]
        found = {
            index: kept for index, key in enumerate(keys) if key and (kept := stored(key)) and not kept.unencodable
        }
        if missing := [index for index in range(len(wanted)) if index not in found]:
            made = self._in_one_pass([wanted[index] for index in missing])
            if found and made[0].unencodable:  # The stored ones have documents that these lack.
                return self._in_one_pass(wanted)
            is_alone = len({tokenizer for tokenizer, _ in wanted}) == 1
            for index, measurement in zip(missing, made, strict=True):
                found[index] = measurement
                if keep and (key := keys[index]) and (is_alone or not measurement.unencodable):
                    _store(key, measurement)
        return [found[index] for index in range(len(wanted))]

    def _in_one_pass(self, wanted: Sequence[tuple[Tokenizer, str]]) -> list[Measurement]:
        from tok.analysis.measure.encoding_pass import measure

        return measure(
            self.corpus,
            wanted,
            self.screen,
            by_line=self.by_line,
            allow_special=self.allow_special,
            may_skip=self.may_skip,
        )

    def require_text(self, measurement: Measurement) -> None:
        """Raise an error that names the cause if a measurement holds no text."""
        if measurement.groups:
            return
        is_all_skipped = measurement.unencodable or (measurement.split == "all" and measurement.skipped.counts)
        if not measurement.stats.group_bytes or is_all_skipped:
            raise self.corpus.plan.nothing_to_read(measurement.skipped)
        tail_or = Wording("" if self.corpus.plan.keeps_conversations else f"{opt('split_by', 'tail')} or ")
        raise TokError(
            f"The {measurement.split} split is empty. "
            f"Change {opt('val_frac')}, or use {quoted(tail_or)}{opt('on', 'all')}."
        )

    def check_leakage(self, tokenizer: Tokenizer, measured: Measurement) -> tuple[bool, list[str]]:
        """Return whether a tokenizer was trained on this corpus, and warn if it may have seen the measured text."""
        seen = Seen.in_record(tokenizer.training)
        signature = CorpusSignature(self.corpus.plan, measured.stats)
        runs = seen.runs_on(signature)
        if not runs:
            return False, []
        if measured.split != "val":
            problem = f"{tokenizer.name} was trained on this corpus, so it looks better here than it will on new text."
            if all(run.split.val_frac for run in runs):
                return True, [Wording(f"{problem} Use {opt('on', 'val')} to measure held-out text.")]
            return True, [f"{problem} Its training held nothing out, so measure it on another corpus."]
        if not seen.has_seen(signature, self.corpus.split):
            return True, []
        splits = dict.fromkeys(run.split.as_options for run in runs)
        warning = Wording(
            f"{tokenizer.name} was trained on this corpus with another split or other reading options "
            f"({'; '.join(quoted(split) for split in splits)}), so it may have seen this held-out text and look better "
            "than it is."
        )
        return True, [warning]


def _path(key: str) -> Path:
    return home() / "measurements" / f"{key}.npz"


def stored(key: str) -> Measurement | None:
    try:
        return Measurement.from_bytes(_path(key).read_bytes())
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):  # it can always be made again
        return None


def _store(key: str, measurement: Measurement) -> None:
    try:
        write_file(_path(key), measurement.to_bytes())
    except OSError as error:
        progress.note(f"The measurement could not be kept: {error}.")
