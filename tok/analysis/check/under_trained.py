"""Finding under-trained tokens, whose embeddings lie close to those that a model never saw (arXiv 2405.05417)."""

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
_RESERVED_NAME = re.compile(r"[<\[]\|?(unused|reserved)\w*\|?[>\]]")
_ROWS_AT_ONCE = 2048
_BINS = 50


def judge(tokenizer: Tokenizer, embeddings: Embeddings) -> tuple[Finding, Distances]:
    """Report the tokens that lie close to the unseen ones, with a histogram of all distances."""
    backend = tokenizer.backend
    unseen = _unseen_rows(tokenizer, len(embeddings.stored))
    if not unseen:
        problem = f"{tokenizer.name} has no token that cannot occur, and the matrix no spare row, to compare with"
        raise OptionError("model", f"cannot be judged: {problem}. Look for unused tokens with its corpus.")
    distances = _cosine_distances(embeddings, embeddings.rows(unseen).mean(axis=0))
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
    histogram = Distances(embeddings.name, threshold, median, edges.tolist(), counts.tolist())
    where = f"within a cosine distance of {threshold:.2g} of tokens that never occur, where the median is {median:.2g}"
    source = f"Measured in {embeddings.description}."
    if not ids:
        return Finding("under-trained", "info", f"No embedding lies {where}. {source}"), histogram
    longer_first = sorted(ids, key=lambda token_id: len(backend.token_bytes[token_id]) == 1)
    message = f"The model hardly learned {counted(len(ids), 'token')}, {where}: {examples(backend, longer_first)}."
    advice = Wording(
        "Such tokens can make it write nonsense. "
        "Keep them out of prompts, train on text that uses them, or prune them with "
        f"{opt('remove_ids')}."
    )
    return Finding("under-trained", "warning", f"{message} {source}", ids, advice), histogram


def _unseen_rows(tokenizer: Tokenizer, rows: int) -> list[int]:
    """Return rows that no text reaches: impossible bytes if there are any, else reserved tokens, else padding."""
    backend = tokenizer.backend
    impossible = [i for i, data in enumerate(backend.token_bytes) if len(data) == 1 and data[0] in NEVER_IN_UTF8]
    reserved = [i for token, i in backend.vocab.items() if _RESERVED_NAME.fullmatch(token) and i < rows]
    padding = list(range(backend.vocab_size, rows))
    for ids in (impossible, reserved, padding):
        if len(ids) > 1:
            return ids
    return []


def _cosine_distances(embeddings: Embeddings, centre: NDArray[np.float32]) -> NDArray[np.float32]:
    total = len(embeddings.stored)
    distances = np.empty(total, np.float32)
    for first in range(0, total, _ROWS_AT_ONCE):
        progress.report("Reading the embeddings", first, total)
        chunk = slice(first, first + _ROWS_AT_ONCE)
        rows = embeddings.rows(chunk)
        if not np.isfinite(rows).all():
            raise OptionError("model", f"has NaN or infinity in {embeddings.name}. Try an earlier checkpoint.")
        lengths = np.linalg.norm(rows, axis=1) * np.linalg.norm(centre)
        distances[chunk] = 1 - np.divide(rows @ centre, lengths, out=np.ones_like(lengths), where=lengths > 0)
    return distances.clip(0)
