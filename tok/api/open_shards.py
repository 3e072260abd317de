"""`tok.open_shards`: shards as a data set."""

from tok.api.load import TokenizerLike, load
from tok.base.arguments import conformed
from tok.base.errors import explain_os_errors
from tok.base.paths import permitted
from tok.corpus.corpus import Location
from tok.options.exporting import DatasetOptions
from tok.shards.dataset import ShardDataset
from tok.shards.document_finder import DocumentFinder
from tok.shards.reading import read_shards


@explain_os_errors()
def open_shards(
    folder: Location,
    split: str = DatasetOptions.split,
    seq_len: int | str | None = None,
    *,
    tokenizer: TokenizerLike | None = None,
    dtype: str | None = None,
) -> ShardDataset:
    """Open one split of an export as a sequence of documents, or with `seq_len` of windows of so many ids.

    Another tool's bare ids need their `dtype`, and for documents the `tokenizer` whose separator lies between them.
    """
    options = DatasetOptions.from_keywords(locals())
    shards = read_shards(permitted(conformed(folder, Location, "folder")), options.dtype, options.split)
    return ShardDataset(DocumentFinder(shards, None if tokenizer is None else load(tokenizer)), options.seq_len)
