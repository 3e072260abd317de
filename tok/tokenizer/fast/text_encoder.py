"""The fast path from end to end: cut out the added tokens, find the pre-tokens, and merge or look up each."""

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
from tok.tokenizer.fast.spec import CharacterBpe, FastPathSpec, Prefix
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK

_HEAD_BYTES = 1024  # This is far more than a Change shows.


class TextEncoder:
    """The fast path for one tokenizer. Any thread may use it, and each gets a cache of its own."""

    def __init__(self, backend: Backend, spec: FastPathSpec, allow_special: bool) -> None:
        self._spec = spec
        self._splitter = AddedTokenSplitter(spec, allow_special)
        self._per_thread = threading.local()
        self.may_lose_text = not self._splitter.is_idle
        self._scan: Callable[[Bytes], Iterator[Block]]
        if isinstance(spec.model, CharacterBpe):  # It has no pattern, so text is cut wherever no token could span.
            self._tables = BpeTables(Merges.of_characters(spec.model), {})
            tokens = (token.replace(SPACE_MARK, " ").encode() for token in spec.model.tokens)
            self._scan = SafeSplitPoints(tokens).scan
        else:
            self._tables = BpeTables.of(backend.bpe)
            self._scan = partial(scan_packed, pattern_name=spec.model)
            if spec.model in PHRASES and not self._tables.whole_tokens:
                self._scan = partial(_scan_phrases, spec.model, SafeSplitPoints(backend.token_bytes))

    def encode(self, documents: Documents) -> tuple[Int32s, Int64s, Int64s]:
        """Return all the ids, how many each document has, and the documents that are left empty for the library."""
        if not hasattr(self._per_thread, "encoder"):
            self._per_thread.encoder = PretokenEncoder(self._tables)
        data, end_ids, set_aside = self._splitter.split(documents)
        ids, lengths = self._per_thread.encoder.encode_texts(self._scan(data), len(data), end_ids)
        return ids, lengths, set_aside

    def changed_starts(self, documents: Documents) -> tuple[dict[int, Change], NDArray[np.bool_]]:
        """Return the documents that gain a first space, and a mask of those that must be decoded to tell.

        That is the only way in which the fast path can change a text.
        """
        prefix = self._spec.prefix
        strips = self._spec.strips_space
        starts_with_space = documents.data[documents.starts] == ord(" ")
        gaining = {}
        if prefix and not strips:
            for row in np.flatnonzero(~starts_with_space).tolist():
                if head := documents.text(row)[:_HEAD_BYTES].decode(errors="ignore"):
                    gaining[row] = Change.between(head, " " + head)
        may_change_first_space = (prefix == Prefix.ALWAYS) != strips
        return gaining, starts_with_space & may_change_first_space


def _scan_phrases(pattern_name: str, split_points: SafeSplitPoints, data: Bytes) -> Iterator[Block]:
    """Find SuperBPE's pre-tokens and cut them further, since merging takes memory by the length of the longest."""
    for block in scan_packed(data, pattern_name):
        yield from slices(split_points.cut(block))
