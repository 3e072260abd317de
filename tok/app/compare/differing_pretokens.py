"""Finds the pre-tokens behind the difference between two tokenizers, in a sample that a page can wait for."""

import math
from collections.abc import Iterator, Sequence

from tok.analysis.compare.pretoken_gaps import GapFinding, PretokenGap
from tok.analysis.compare.result import Comparison
from tok.app.jobs import freshness
from tok.corpus.split.rules import NO_SPLIT
from tok.pipeline.documents import Document, Documents
from tok.pipeline.stages import USUAL_BATCH_BYTES
from tok.tokenizer.fast.lazy_encoder import LazyEncoder

_SAMPLE_BYTES = 500_000
_PARTS_READ = 8
_GAPS_SHOWN = 10


def largest_gaps(result: Comparison, corpus: str, pair: Sequence[tuple[str, str]]) -> tuple[list[PretokenGap], int]:
    """Return the largest gaps between two tokenizers, each a reference with its SHA-256, and the bytes sampled."""
    backends = [freshness.unchanged(*each).backend for each in pair]
    documents = Documents.of(list(_sample(result, corpus)))
    task = GapFinding([LazyEncoder(backend, result.settings.get("allow_special", False), 0) for backend in backends])
    return task.gaps(documents).largest(_GAPS_SHOWN), documents.total_bytes


def _sample(result: Comparison, corpus: str) -> Iterator[Document]:
    """Yield evenly spaced documents of evenly spaced parts, and only the beginning of a long document."""
    parts = freshness.measured_plan(result, corpus).parts
    step = math.ceil(len(parts) / _PARTS_READ)
    documents: list[Document] = []
    for part in parts[::step]:
        batch = next(part.batches(USUAL_BATCH_BYTES))
        documents += (result.split or NO_SPLIT)(batch).split(result.on).documents
    share = min(1.0, _SAMPLE_BYTES / max(1, sum(len(document.data) for document in documents)))
    bytes_due = 0.0
    for document in documents:
        bytes_due += share * len(document.data)
        if bytes_due > 0:
            length = max(int(bytes_due), _SAMPLE_BYTES // 100)
            data = document.data[:length].decode(errors="ignore").encode()
            bytes_due -= len(data)
            yield document._replace(data=data)
