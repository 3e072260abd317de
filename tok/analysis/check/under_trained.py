"""Tokens that a model hardly saw lie close to those that it cannot have seen (arXiv 2405.05417)."""

import re

import numpy as np
from numpy.typing import NDArray

from tok.analysis.check.embeddings import Embeddings
from tok.analysis.check.findings import Distances, Finding, examples
from tok.base import progress
from tok.base.errors import OptionError
from tok.base.messages import Wording, opt
from tok.base.units import counted
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json.alphabet import NEVER_IN_UTF8

_SHARE_OF_MEDIAN = 0.25
_SPARE = re.compile(r"[<\[]\|?(unused|reserved)\w*\|?[>\]]")
_ROWS_AT_ONCE = 2048
_BINS = 50


def fits(tokenizer: Tokenizer, rows: int) -> bool:
    """A matrix is padded to a round size, and may have no rows for the last added tokens, as Gemma 3 1B's has not."""
    size, added = tokenizer.vocab_size, set(tokenizer.backend.added_tokens.values())
    return added.issuperset(range(rows, size)) and rows <= 1.03 * size + 128


def check_fit(tokenizer: Tokenizer, embeddings: Embeddings, own: Tokenizer | None) -> None:
    """`own` is the tokenizer that comes with the model, since two vocabularies can be of one size."""
    rows, size = len(embeddings.stored), tokenizer.vocab_size
    way_out = "Check the tokenizer that the model was trained with."
    if not fits(tokenizer, rows):
        problem = f"{embeddings.name} has {rows:,} rows, and {tokenizer.name} has {size:,} tokens"
        raise OptionError("model", f"does not fit the vocabulary: {problem}. {way_out}")
    if own:
        added = {*own.backend.added_tokens.values(), *tokenizer.backend.added_tokens.values()}
        pairs = enumerate(zip(own.backend.token_bytes, tokenizer.backend.token_bytes, strict=False))
        if differing := sum(theirs != ours and token_id not in added for token_id, (theirs, ours) in pairs):
            problem = f"its own tokenizer and {tokenizer.name} differ at {counted(differing, 'id')}"
            raise OptionError("model", f"does not fit the vocabulary: {problem}. {way_out}")


def judge(tokenizer: Tokenizer, embeddings: Embeddings) -> tuple[Finding, Distances]:
    backend, unseen = tokenizer.backend, _unseen(tokenizer, len(embeddings.stored))
    if not unseen:
        problem = f"{tokenizer.name} has no token that cannot occur, and the matrix no spare row, to compare with"
        raise OptionError("model", f"cannot be judged: {problem}. Look for unused tokens with its corpus.")
    distances = _distances(embeddings, embeddings.rows(unseen).mean(axis=0))
    with_rows = {token_id for token_id in backend.vocab.values() if token_id < len(distances)}
    ordinary = np.array(sorted(with_rows.difference(unseen, backend.special_tokens.values())))
    median = float(np.median(distances[ordinary]))
    threshold = _SHARE_OF_MEDIAN * median
    if not np.median(distances[unseen]) < threshold:
        problem = f"in {embeddings.name}, tokens that cannot occur do not lie together"
        raise OptionError("model", f"cannot be judged: {problem}. Is it trained, and with this tokenizer?")
    nearest = ordinary[np.argsort(distances[ordinary], kind="stable")]
    ids = nearest[distances[nearest] < threshold].tolist()
    counts, edges = np.histogram(distances[ordinary], _BINS, (0, float(distances[ordinary].max())))
    spread = Distances(embeddings.name, threshold, median, edges.tolist(), counts.tolist())
    where = f"within a cosine distance of {threshold:.2g} of tokens that never occur, where the median is {median:.2g}"
    source = f"Measured in {embeddings.description}."
    if not ids:
        return Finding("under-trained", "info", f"No embedding lies {where}. {source}"), spread
    words = sorted(ids, key=lambda token_id: len(backend.token_bytes[token_id]) == 1)
    message = f"The model hardly learned {counted(len(ids), 'token')}, {where}: {examples(backend, words)}."
    advice = Wording(
        "Such tokens can make it write nonsense. "
        "Keep them out of prompts, train on text that uses them, or prune them with "
        f"{opt('remove_ids')}."
    )
    return Finding("under-trained", "warning", f"{message} {source}", ids, advice), spread


def _unseen(tokenizer: Tokenizer, rows: int) -> list[int]:
    """The rows that no text reaches, of the surest kind that there is."""
    backend = tokenizer.backend
    impossible = [
        i for i, surface in enumerate(backend.token_bytes) if len(surface) == 1 and surface[0] in NEVER_IN_UTF8
    ]
    spare = [token_id for spelling, token_id in backend.vocab.items() if _SPARE.fullmatch(spelling) and token_id < rows]
    return next((ids for ids in (impossible, spare, list(range(backend.vocab_size, rows))) if len(ids) > 1), [])


def _distances(embeddings: Embeddings, centre: NDArray[np.float32]) -> NDArray[np.float32]:
    distances = np.empty(total := len(embeddings.stored), np.float32)
    for first in range(0, total, _ROWS_AT_ONCE):
        progress.report("Reading the embeddings", first, total)
        rows = embeddings.rows(some := slice(first, first + _ROWS_AT_ONCE))
        if not np.isfinite(rows).all():
            raise OptionError("model", f"has NaN or infinity in {embeddings.name}. Try an earlier checkpoint.")
        lengths = np.linalg.norm(rows, axis=1) * np.linalg.norm(centre)
        distances[some] = 1 - np.divide(rows @ centre, lengths, out=np.ones_like(lengths), where=lengths > 0)
    return distances.clip(0)
