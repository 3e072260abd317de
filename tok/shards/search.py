"""`tok inspect --find`: the documents of some shards that hold a text."""

import unicodedata
from dataclasses import dataclass

from tok.base.errors import OptionError, utf8
from tok.base.messages import opt
from tok.shards.document_finder import DocumentFinder


@dataclass
class Match:
    document: int  # as --doc counts them
    split: str


def find(finder: DocumentFinder, text: str) -> tuple[list[Match], list[str]]:
    """Return the matches, and any warning. Documents are decoded, since a text's ids depend on what surrounds it."""
    tokenizer, shards = finder.tokenizer, finder.shards
    if tokenizer is None:
        raise OptionError("find", f"needs the tokenizer that made these shards. Give {opt('tokenizer')}.")
    warnings = []
    change = tokenizer.backend.round_trip_change(utf8(text, "The text to find"), tokenizer.encode(text))
    if change and change.only_normalised:
        text = unicodedata.normalize("NFC", text)
    elif change:
        warnings.append(f"{tokenizer.name} changes this text, so documents that held it may not be found: {change}.")

    matches = []
    for index, (start, document) in enumerate(finder.texts()):
        if text in document:
            matches.append(Match(index, shards.splits[shards.shard_at(start)]))
    return matches, warnings
