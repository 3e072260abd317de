"""`tok.inspect`: what shards hold, whichever tool wrote them."""

from tok.api.load import TokenizerLike, load
from tok.base import progress
from tok.base.errors import explain_os_errors
from tok.base.paths import permitted
from tok.corpus.corpus import Location
from tok.requests.shards import InspectRequest
from tok.shards import inspection
from tok.shards.document_finder import DocumentFinder
from tok.shards.reading import read_shards


def inspect(
    path: Location,
    tokenizer: TokenizerLike | None = None,
    *,
    doc: int | None = None,
    find: str | None = None,
    dtype: str | None = None,
) -> inspection.Inspection:
    """Describe an export, a folder of shards or one shard, and decode document `doc`, counted from 0.

    With `find`, the result's `matches` are the documents that hold that text.
    """
    return run(InspectRequest.from_keywords(locals()))


@explain_os_errors()
def run(request: InspectRequest) -> inspection.Inspection:
    documents = finder(request.path, request.tokenizer, request.options.dtype)
    result = inspection.inspect(documents, request.options.doc, request.options.find)
    progress.warn(*result.warnings)
    return result


def finder(path: Location, tokenizer: TokenizerLike | None, dtype: str | None = None) -> DocumentFinder:
    """Open shards to read single documents, without the full pass of `inspect`. Tok's exports bring a tokenizer."""
    shards = read_shards(permitted(path), dtype)
    chosen = shards.export_folder if tokenizer is None else tokenizer
    return DocumentFinder(shards, None if chosen is None else load(chosen))
