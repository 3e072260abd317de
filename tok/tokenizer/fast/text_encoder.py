"""The fast path from end to end: cut out the added tokens, find the pre-tokens, and encode or look up each."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import Bytes, Int32s, Int64s
from tok.pipeline.documents import Documents
from tok.pretokens.blocks import Block, slices
from tok.pretokens.patterns import PHRASES
from tok.pretokens.safe_split_points import SafeSplitPoints, scan_by_pairs
from tok.pretokens.scanner import scan_packed
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.text_changes import Change
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.fast.added_token_splitter import AddedTokenSplitter
from tok.tokenizer.fast.merge_kernel import Merges
from tok.tokenizer.fast.pretoken_encoder import BpeTables, Model, PretokenEncoder
from tok.tokenizer.fast.spec import CharacterBpe, FastPathSpec, Prefix, Words
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK

if TYPE_CHECKING:
    from tok.tokenizer.fast.words.decoder import Decoder

Scanner = Callable[[Bytes], Iterator[Block]]

_HEAD_BYTES = 1024  # This is far more than a Change shows.


class TextEncoder:
    """The fast path for one tokenizer. Any thread may use it, and each gets a cache of its own."""

    def __init__(self, backend: Backend, spec: FastPathSpec, allow_special: bool) -> None:
        self._backend = backend
        self._spec = spec
        self._splitter = AddedTokenSplitter(spec, allow_special)
        self._per_thread = threading.local()
        self.may_lose_text = not self._splitter.is_idle  # It is never idle for words.
        self._scan: Scanner
        self._model: Model
        if isinstance(spec.model, Words):
            from tok.tokenizer.fast.words.encoder import WordEncoder  # A BPE need not wait for its kernels.

            self._model = WordEncoder(spec.model, backend.vocab_size, allow_special)
            self._scan = _word_scanner(spec.model, backend)
        elif isinstance(spec.model, CharacterBpe):  # It has no pattern, so text is cut wherever no token could span.
            self._model = BpeTables(Merges.of_characters(spec.model), {})
            self._scan = _scanner_between(spec.model.tokens)
        else:
            self._model = BpeTables.of(backend.bpe)
            self._scan = partial(scan_packed, pattern_name=spec.model)
            if spec.model in PHRASES and not self._model.whole_tokens:
                self._scan = partial(_scan_phrases, spec.model, SafeSplitPoints(backend.token_bytes))

    def encode(self, documents: Documents) -> tuple[Int32s, Int64s, Int64s]:
        """Return all the ids, how many each document has, and the documents that are left empty for the library."""
        if not hasattr(self._per_thread, "encoder"):
            self._per_thread.encoder = PretokenEncoder(self._model)
        data, end_ids, set_aside = self._splitter.split(documents)
        ids, lengths = self._per_thread.encoder.encode_texts(self._scan(data), len(data), end_ids)
        return ids, lengths, set_aside

    def changes(
        self, documents: Documents, ids: Int32s, lengths: Int64s
    ) -> tuple[dict[int, Change], NDArray[np.bool_]]:
        """Return the documents that are known not to decode to themselves, and a mask of those still to be decoded."""
        if not isinstance(self._spec.model, Words):
            return self._changed_starts(documents)
        if self._decoder:
            return self._decoder.changes(documents, ids, lengths)
        return {}, np.ones(len(documents), bool)

    @cached_property
    def _decoder(self) -> "Decoder | None":
        from tok.tokenizer.fast.words.decoder import Decoder

        return Decoder.of(self._backend) if isinstance(self._backend, TokenizersBackend) else None

    def _changed_starts(self, documents: Documents) -> tuple[dict[int, Change], NDArray[np.bool_]]:
        """Return the documents that gain a first space, and a mask of those that must be decoded to tell.

        That is the only way in which a BPE on the fast path can change a text.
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


def _word_scanner(words: Words, backend: Backend) -> Scanner:
    if words.cuts is None:
        return _scanner_between(backend.vocab)
    if isinstance(words.cuts, str):
        return partial(scan_packed, pattern_name=words.cuts)
    return partial(scan_by_pairs, is_safe=words.cuts)


def _scanner_between(tokens: Iterable[str]) -> Scanner:
    """Return a scanner that cuts text wherever none of these tokens, which have a mark for each space, could span."""
    return SafeSplitPoints(token.replace(SPACE_MARK, " ").encode() for token in tokens).scan


def _scan_phrases(pattern_name: str, split_points: SafeSplitPoints, data: Bytes) -> Iterator[Block]:
    """Find SuperBPE's pre-tokens and cut them further, since merging takes memory by the length of the longest."""
    for block in scan_packed(data, pattern_name):
        yield from slices(split_points.cut(block))
