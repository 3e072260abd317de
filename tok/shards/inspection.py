"""`tok inspect`: a summary of what some shards hold, with a warning where their ids look wrong."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from tok.base import progress
from tok.base.displayed import Displayed
from tok.base.units import counted
from tok.shards.document_finder import DocumentFinder, ShardDocument
from tok.shards.reading import Shards
from tok.shards.runs import CHUNK_TOKENS
from tok.shards.search import Match, find

_IMPLAUSIBLE_ID = 1 << 22
_IDS_LOOKED_AT = 10_000
_FEWEST_PAIRS = 8


@dataclass
class Lengths:
    min: int
    median: int
    mean: float
    max: int


@dataclass(repr=False)
class Inspection(Displayed):
    """What `tok.inspect` returns. The fields are the keys of `tok inspect --json`."""

    format: str
    dtype: str
    files: int
    tokens: int
    documents: int | None  # None for bare ids with no known separator
    highest_id: int | None
    boundary_id: int | None
    lengths: Lengths | None
    document: ShardDocument | None = None
    warnings: list[str] = field(default_factory=list)
    tokenizer: str | None = None  # the name of the one that decoded it
    learned_tokens: int | None = None  # the tokens with loss, where the shards have a loss mask
    matches: list[Match] | None = None  # the documents that hold the text of --find


def inspect(finder: DocumentFinder, document: int | None, text: str | None) -> Inspection:
    shards, tokenizer = finder.shards, finder.tokenizer
    matches, warnings = (None, []) if text is None else find(finder, text)
    highest, unknown_ids = _scan_ids(finder)
    documents, lengths = _count_documents(finder) if finder.can_find else (None, None)
    result = Inspection(
        format=shards.stored[0].format,
        dtype=shards.stored[0].dtype.name,
        files=len(shards.paths),
        tokens=shards.tokens,
        documents=documents,
        highest_id=highest,
        boundary_id=finder.boundary_id,
        lengths=lengths,
        tokenizer=tokenizer.name if tokenizer else None,
        matches=matches,
        warnings=warnings,
    )
    if shards.has_loss_mask:
        starts = range(0, shards.tokens, CHUNK_TOKENS)
        result.learned_tokens = sum(int(shards.loss_mask(start, start + CHUNK_TOKENS).sum()) for start in starts)
    if unknown_ids and tokenizer:
        result.warnings.append(
            f"The shards hold {counted(unknown_ids, 'id')} that {tokenizer.name} does not have. It has "
            f"{tokenizer.vocab_size:,} tokens, and the highest id here is {highest:,}. "
            "Either the tokenizer or the type of the ids is wrong."
        )
    elif warning := _width_warning(shards, highest or 0):
        result.warnings.append(warning)
    if document is not None:
        result.document = finder.document(document)
    return result


def _width_warning(shards: Shards, highest: int) -> str | None:
    """Warn where bare ids seem to be read at the wrong width.

    Read too wide they are huge, and read too narrow every second one is tiny.
    """
    dtype = shards.stored[0].dtype
    if shards.manifest:
        return None
    if highest >= _IMPLAUSIBLE_ID:
        return (
            f"The highest id is {highest:,}, which no vocabulary reaches. The ids are probably narrower than {dtype}."
        )
    first = shards.ids(0, _IDS_LOOKED_AT)
    low, high = first[::2], first[1::2]
    most_of_a_high_half = 15 if dtype.itemsize == 2 else 0  # in a vocabulary of up to a million
    if len(high) >= _FEWEST_PAIRS and high.max() <= most_of_a_high_half < np.median(low):
        return f"Every second id is 0 or close to it. The ids are probably wider than {dtype}."
    return None


def _scan_ids(finder: DocumentFinder) -> tuple[int | None, int]:
    """Return the highest id, and the number of ids that the tokenizer lacks."""
    shards = finder.shards
    highest = None
    unknown_ids = done = 0
    for ids in shards.chunks():
        highest = max(highest or 0, int(ids.max()))
        done += len(ids)
        if finder.tokenizer:
            unknown_ids += len(ids) - int(finder.are_known(ids).sum())
        progress.report("Reading", done, shards.tokens)
    return highest, unknown_ids


def _count_documents(finder: DocumentFinder) -> tuple[int, Lengths | None]:
    counts: Counter[int] = Counter()  # by length
    start = 0
    for ends in filter(len, finder.ends()):
        values, repeats = np.unique(np.diff(ends, prepend=start), return_counts=True)
        counts.update(dict(zip(values.tolist(), repeats.tolist(), strict=True)))
        start = ends[-1]
    if not (documents := counts.total()):
        return 0, None
    values, repeats = np.array(sorted(counts.items())).T
    median = values[np.searchsorted(np.cumsum(repeats), documents / 2)]
    return documents, Lengths(int(values[0]), int(median), finder.shards.tokens / documents, int(values[-1]))
