from tok.api.load import TokenizerLike, load
from tok.base import progress
from tok.base.arguments import checked
from tok.base.errors import explain_os_errors
from tok.base.paths import permitted
from tok.corpus.corpus import Location
from tok.options.exporting import InspectionOptions
from tok.shards import inspection
from tok.shards.reading import open_shards


@checked
@explain_os_errors()
def inspect(
    path: Location, tokenizer: TokenizerLike | None = None, *, doc: int | None = None, dtype: str | None = None
) -> inspection.Inspection:
    """Describe an export, a folder of shards or one shard, and decode document `doc`, counted from 0."""
    options = InspectionOptions.among(locals())
    found = inspection.inspect(finder(path, tokenizer, options.dtype), options.doc)
    progress.warn(*found.warnings)
    return found


def finder(path: Location, tokenizer: TokenizerLike | None, dtype: str | None = None) -> inspection.DocumentFinder:
    """For documents without the full pass that `inspect` makes. One of Tok's own exports brings its tokenizer."""
    shards = open_shards(permitted(path), dtype)
    chosen = shards.export_folder if tokenizer is None else tokenizer
    return inspection.DocumentFinder(shards, None if chosen is None else load(chosen))
