"""Splitting documents into pre-tokens for training, and keeping their secrets and repeated lines from it."""

from collections import Counter

import numpy as np

from tok.base.errors import OptionError
from tok.kernels.jit import Bytes, Int64s
from tok.kernels.packing import END, PADDING
from tok.pipeline.documents import Documents
from tok.pretokens.blocks import Block
from tok.pretokens.counts import PretokenCounts
from tok.pretokens.scanner import scan_packed
from tok.pretokens.spans import NO_SPANS, Spans
from tok.secrets.scan import find_secrets, find_secrets_with_gaps
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.fast.added_token_splitter import NO_TOKEN, AddedTokenSplitter
from tok.tokenizer.fast.support import capabilities_of, fast_path_spec
from tok.tokenizer.tokenizer_json.pretokenizer import SplitTexts

_LF = ord("\n")


def pretokens_of(
    backend: Backend, documents: Documents, secret_counts: Counter[str] | None = None, skipped_lines: Spans = NO_SPANS
) -> PretokenCounts:
    """Count the pre-tokens of some documents.

    Given `secret_counts`, training is kept from their secrets, whose number of each kind is added to it, and from
    `skipped_lines`, which are spans of the packed documents.
    """
    documents = documents.compacted()
    scanner = capabilities_of(backend).scanner
    data = _with_added_tokens_blanked(backend, documents) if scanner else None
    if scanner and data is not None:
        blocks = scan_packed(data, scanner)
        secrets = None if secret_counts is None else find_secrets(documents.data)
    else:
        split = backend.pretokenizer.split([text.decode() for text in documents.texts()])
        data = np.append(split.data, np.zeros(PADDING, np.uint8))
        blocks = iter([Block(data, split.bounds)])
        secrets = None if secret_counts is None else find_secrets_with_gaps(data, split.added_bytes, split.added_places)
        skipped_lines = _lines_after_splitting(skipped_lines, documents.data, split)
    if secrets is None or secret_counts is None:
        return PretokenCounts(blocks, len(data))
    secret_counts.update(secrets.counts())
    return PretokenCounts(blocks, len(data), skipped_lines.union(Spans(secrets.starts, secrets.ends)))


def _with_added_tokens_blanked(backend: Backend, documents: Documents) -> Bytes | None:
    """Return the packed text with END for each byte of an added token, or None if only the library can find them."""
    if backend.added_tokens.keys() == backend.special_tokens.keys():
        return documents.data
    spec = fast_path_spec(backend)
    if isinstance(spec, str):
        return None
    data, end_ids, set_aside = AddedTokenSplitter(spec, allow_special=False).split(documents)
    if len(set_aside):
        return None
    is_token = end_ids != NO_TOKEN
    if not is_token.any():
        return documents.data
    # The splitter has left one END for each token.
    lengths = np.array([len(backend.token_bytes[token_id]) for token_id in end_ids[is_token].tolist()])
    places = np.flatnonzero(data[:-PADDING] == END)[is_token]
    return np.insert(data, np.repeat(places, lengths - 1), END)


def _lines_after_splitting(lines: Spans, packed: Bytes, split: SplitTexts) -> Spans:
    """Find whole lines again in the library's pre-tokens, which are normalized and lack the added tokens."""
    if not len(lines.starts):
        return lines
    restored = np.append(np.insert(split.data, split.added_places, split.added_bytes), np.uint8(END))
    before, after = _line_bounds(packed), _line_bounds(restored)
    if len(before) != len(after):
        raise OptionError("skip_repeated_lines", "cannot be used with this tokenizer, which changes line ends.")
    numbers = np.searchsorted(before, lines.starts)
    added_at = split.added_places + np.arange(len(split.added_places))
    starts, ends = (bounds - np.searchsorted(added_at, bounds) for bounds in (after[numbers], after[numbers + 1]))
    return Spans(starts[starts < ends], ends[starts < ends])


def _line_bounds(data: Bytes) -> Int64s:
    return np.append(0, np.flatnonzero((data == _LF) | (data == END)) + 1)
