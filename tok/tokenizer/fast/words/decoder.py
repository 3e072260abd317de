"""Finding lost text without the library, for decoders that turn each token into text on its own.

The library takes five times as long to decode BERT's ids as to encode the text.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import WORD, Bytes, Int32s, Int64s, copy_eight, item_at, leaf
from tok.kernels.packing import END, PADDING, packed
from tok.pipeline.documents import Documents
from tok.tokenizer.backends.text_changes import Change
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.fast.rules.word_cuts import is_metaspace, normalized_tokens
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.building import replace_step, sentencepiece_decoders
from tok.tokenizer.tokenizer_json.character_models import BYTE_TOKENS

DecodeToken = Callable[[str, bool], bytes]  # takes a token, and whether it is the first of its text

_UNSURE = b"\xfe"  # UTF-8 never holds this byte, so a text that gets it is left to the library.
_BYTES = {token: bytes([byte]) for byte, token in enumerate(BYTE_TOKENS)}
_LIKE_A_BYTE = re.compile("<0x.*>", re.DOTALL)
_UNMARK_SPACES, _JOIN_BYTES, _FUSE = sentencepiece_decoders(strip_prefix=False)
_DROP_PREFIX = replace_step(r"\A##", "", regex=True)
_CLOSED_UP = (".", "?", "!", ",", "n't", "'m", "'s", "'ve", "'re")  # WordPiece's cleanup puts no space before these.


class Decoder(NamedTuple):
    """What each id decodes to, and after those what each decodes to at the start of a text."""

    data: Bytes  # with END after each
    bounds: Int64s

    @classmethod
    def of(cls, backend: TokenizersBackend) -> "Decoder | None":
        """Return None unless the file's decoder is known to work on each token alone."""
        decode = _token_decoder(backend.spec)
        if decode is None:
            return None
        # Some versions of the library decode these as they are written, and some as they are normalized.
        doubtful = {None, *(token["content"] for token in normalized_tokens(backend.spec))}
        texts = [
            _UNSURE if token in doubtful else decode(token or "", is_first)
            for is_first in (False, True)
            for token in backend.token_strings
        ]
        return cls(packed(texts), np.append(0, np.cumsum([len(text) + 1 for text in texts])))

    def changes(
        self, documents: Documents, ids: Int32s, lengths: Int64s
    ) -> tuple[dict[int, Change], NDArray[np.bool_]]:
        """Return the documents that do not decode to themselves, and a mask of those that the library must decode."""
        changes: dict[int, Change] = {}
        must_decode = np.zeros(len(documents), bool)
        decoded = self._decode(ids, lengths)
        if np.array_equal(decoded, documents.packed()[:-PADDING]):
            return changes, must_decode
        for row, (text, result) in enumerate(
            zip(documents.texts(), decoded.tobytes().split(bytes([END])), strict=False)
        ):
            if result != text:
                try:
                    changes[row] = Change.between(text.decode(), result.decode())
                except UnicodeDecodeError:
                    must_decode[row] = True
        return changes, must_decode

    def _decode(self, ids: Int32s, lengths: Int64s) -> Bytes:
        """Return the texts, with END after each."""
        longest = np.diff(self.bounds).astype(np.int32).reshape(2, -1).max(axis=0)
        out = np.empty(longest[ids].sum() + len(lengths) + WORD, np.uint8)
        return out[: _decode(ids, lengths, self, out)]


def _token_decoder(spec: specs.Spec) -> DecodeToken | None:
    decoders = list(specs.steps(spec.get("decoder")))
    match decoders:
        case [step] if is_metaspace(step):
            return partial(_metaspace, step.get("prepend_scheme") != "never")
        case [{"type": "WordPiece", "prefix": str(prefix), "cleanup": bool(cleanup), **others}] if not others:
            return partial(_wordpiece, prefix, cleanup)
    if decoders == [_JOIN_BYTES, _FUSE]:
        return lambda token, _: _byte_fallback(token)
    if decoders == [_UNMARK_SPACES, _JOIN_BYTES, _FUSE]:
        return lambda token, _: _byte_fallback(token.replace(SPACE_MARK, " "))
    if decoders == [_DROP_PREFIX, _FUSE]:
        return lambda token, _: token.removeprefix("##").encode()
    return None


def _metaspace(has_prefix: bool, token: str, is_first: bool) -> bytes:
    return token.replace(SPACE_MARK, "" if has_prefix and is_first else " ").encode()


def _wordpiece(prefix: str, cleanup: bool, token: str, is_first: bool) -> bytes:
    if cleanup and " " in token:
        return _UNSURE
    if is_first or token.startswith(prefix):
        return (token if is_first else token.removeprefix(prefix)).encode()
    if cleanup and token.startswith(_CLOSED_UP):
        return token.encode()
    return f" {token}".encode()


def _byte_fallback(token: str) -> bytes:
    if not _LIKE_A_BYTE.fullmatch(token):
        return token.encode()
    byte = _BYTES.get(token, _UNSURE)
    return _UNSURE if byte[0] == END else byte


@leaf
def _decode(ids: Int32s, lengths: Int64s, decoder: Decoder, out: Bytes) -> int:
    vocab_size = len(decoder.bounds) // 2
    first = size = 0
    for length in lengths:
        for at in range(first, first + length):
            entry = item_at(ids, at) + vocab_size * (at == first)
            start = item_at(decoder.bounds, entry)
            count = item_at(decoder.bounds, entry + 1) - start - 1
            for offset in range(0, count, WORD):
                copy_eight(decoder.data, start + offset, out, size + offset)
            size += count
        out[size] = END
        size += 1
        first += length
    return size
