"""The pieces behind the difference between two tokenizers of a comparison, from a sample that a page can wait for."""

from collections.abc import Iterator, Sequence

from tok.analysis.compare.pretoken_gaps import GapFinding, PieceGap
from tok.analysis.compare.result import Comparison
from tok.app.jobs import freshness
from tok.corpus.split.rules import NO_SPLIT
from tok.pipeline.documents import Document, Documents
from tok.pipeline.stages import USUAL_BATCH_BYTES
from tok.tokenizer.fast.lazy_encoder import LazyEncoder

_SAMPLE_BYTES, _PARTS_READ, _PIECES_SHOWN = 500_000, 8, 10


def differing_pieces(result: Comparison, corpus: str, pair: Sequence[tuple[str, str]]) -> tuple[list[PieceGap], int]:
    """For two references, each with its SHA-256. Gives the bytes that were looked at too."""
    families = [freshness.unchanged(*each).backend for each in pair]
    documents = Documents.of(list(_sample(result, corpus)))
    task = GapFinding([LazyEncoder(backend, result.settings.get("allow_special", False), 0) for backend in families])
    return task.gaps(documents).largest(_PIECES_SHOWN), documents.total_bytes


def _sample(result: Comparison, corpus: str) -> Iterator[Document]:
    """Evenly spaced documents of evenly spaced parts. Of a long document, its beginning."""
    parts, documents = freshness.measured_plan(result, corpus).parts, list[Document]()
    for part in parts[:: -(-len(parts) // _PARTS_READ)]:
        batch = next(part.batches(USUAL_BATCH_BYTES))
        documents += (result.split or NO_SPLIT)(batch).split(result.on).documents
    share = min(1.0, _SAMPLE_BYTES / max(1, sum(len(document.data) for document in documents)))
    owed = 0.0
    for document in documents:
        owed += share * len(document.data)
        if owed > 0:
            data = document.data[: max(int(owed), _SAMPLE_BYTES // 100)].decode(errors="ignore").encode()
            owed -= len(data)
            yield document._replace(data=data)
