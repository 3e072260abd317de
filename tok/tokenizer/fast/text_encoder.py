"""The compiled path from end to end: sift, split, and merge or look up."""

import threading
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import Bytes, Int32s, Int64s
from tok.pipeline.documents import Documents
from tok.pretokens.blocks import Block, slices
from tok.pretokens.patterns import PHRASES
from tok.pretokens.safe_split_points import SafeSplitPoints
from tok.pretokens.scanner import scan_packed
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.text_changes import Change
from tok.tokenizer.fast.added_token_splitter import AddedTokenSplitter
from tok.tokenizer.fast.merge_kernel import Merges
from tok.tokenizer.fast.pretoken_encoder import BpeTables, PretokenEncoder
from tok.tokenizer.fast.spec import FastPathSpec, Prefix
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK

_HEAD_BYTES = 1024  # far more than a Change shows


def _scan_phrases(pattern_name: str, seams: SafeSplitPoints, data: Bytes) -> Iterator[Block]:
    """A phrase can be as long as its text, and merging takes memory by the length of a piece."""
    return (each for block in scan_packed(data, pattern_name) for each in slices(seams.cut(block)))


class TextEncoder:
    """For any thread."""

    def __init__(self, backend: Backend, outline: FastPathSpec, allow_special: bool) -> None:
        self._outline, self._sieve, self._of_thread = (
            outline,
            AddedTokenSplitter(outline, allow_special),
            threading.local(),
        )
        self.may_lose_text = not self._sieve.is_idle
        self._scan: Callable[[Bytes], Iterator[Block]]
        if isinstance(model := outline.model, str):
            self._vocabulary = BpeTables.of(backend.bpe)
            self._scan = partial(scan_packed, pattern_name=model)
            if model in PHRASES and not self._vocabulary.whole_tokens:
                self._scan = partial(_scan_phrases, model, SafeSplitPoints(backend.token_bytes))
        else:
            self._vocabulary = BpeTables(Merges.of_characters(model), {})
            self._scan = SafeSplitPoints(token.replace(SPACE_MARK, " ").encode() for token in model.tokens).scan

    def encode(self, documents: Documents) -> tuple[Int32s, Int64s, Int64s]:
        """All ids, how many each text has, and the texts that have none because they are for the library."""
        if not hasattr(self._of_thread, "encoder"):
            self._of_thread.encoder = PretokenEncoder(self._vocabulary)
        data, marks, set_aside = self._sieve.sift(documents)
        ids, lengths = self._of_thread.encoder.encode_texts(self._scan(data), len(data), marks)
        return ids, lengths, set_aside

    def changed_starts(self, documents: Documents) -> tuple[dict[int, Change], NDArray[np.bool_]]:
        """Return the documents that gain a first space, and a mask of those that must be decoded to tell.

        That is the only way in which the fast path can change a text.
        """
        prefix, strips = self._outline.prefix, self._outline.strips_space
        starts_with_space = documents.data[documents.starts] == ord(" ")
        gaining = {}
        if prefix and not strips:
            for row in np.flatnonzero(~starts_with_space).tolist():
                if head := documents.text(row)[:_HEAD_BYTES].decode(errors="ignore"):
                    gaining[row] = Change.between(head, " " + head)
        return gaining, starts_with_space & ((prefix == Prefix.ALWAYS) != strips)
