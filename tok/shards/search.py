"""`tok inspect --find`: the documents of some shards that hold a text."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from tok.base.errors import OptionError, utf8
from tok.base.messages import opt
from tok.base.units import counted
from tok.shards.document_finder import DocumentFinder


@dataclass
class Match:
    document: int  # as --doc counts them
    split: str


# The documents in which the wanted text starts and is cut off, by their split and by the rest of the text.
_Cuts = dict[tuple[str, bytes], list[Match]]


def find(finder: DocumentFinder, text: str) -> tuple[list[Match], list[str]]:
    """Return the matches, and any warning. Documents are decoded, since a text's ids depend on what surrounds it."""
    tokenizer = finder.tokenizer
    if tokenizer is None:
        raise OptionError("find", f"needs the tokenizer that made these shards. Give {opt('tokenizer')}.")
    warnings = []
    change = tokenizer.backend.round_trip_change(utf8(text, "The text to find"), tokenizer.encode(text))
    if change and change.only_normalised:
        text = unicodedata.normalize("NFC", text)
    elif change:
        warnings.append(f"{tokenizer.name} changes this text, so documents that held it may not be found: {change}.")

    wanted, matches = text.encode(), []
    cuts: _Cuts = {}
    for match, document, ends_in_cut in _documents(finder):
        if wanted in document:
            matches.append(match)
        elif ends_in_cut:
            for size in _overlaps(document, wanted):
                cuts.setdefault((match.split, wanted[size:]), []).append(match)
    if across := _continued(finder, cuts):
        warnings.append(
            f"Packing cut the text in {counted(len(across), 'document')} (first: {min(across)}). Each ends with its "
            "start, and a piece elsewhere goes on with the rest. With very few letters on one side, that may be chance."
        )
    return sorted([*matches, *across.values()], key=lambda match: match.document), warnings


def _documents(finder: DocumentFinder) -> Iterator[tuple[Match, bytes, bool]]:
    """Yield each document's place and text, and whether it is a packed sequence that ends in a cut."""
    shards, manifest = finder.shards, finder.shards.manifest
    for index, (start, ids, text) in enumerate(finder.texts()):
        ends_in_cut = False
        if manifest and manifest.packing and len(ids) == manifest.settings["seq_len"]:
            ends_in_cut = ids[-1:] != manifest.ids_after[-1:]
        yield Match(index, shards.splits[shards.shard_at(start)]), text, ends_in_cut


def _overlaps(document: bytes, wanted: bytes) -> Iterator[int]:
    """Yield the size of each start of the wanted text with which the document ends."""
    at = max(0, len(document) - len(wanted))
    while (at := document.find(wanted[:1], at) + 1) > 0:
        if wanted.startswith(document[at - 1 :]):
            yield len(document) - at + 1


def _continued(finder: DocumentFinder, cuts: _Cuts) -> dict[int, Match]:
    """Return the places among `cuts` for which some piece goes on with what is missing, by their number.

    A cut document's full sequences follow one another, but its last piece may lie in any sequence, even an earlier one.
    """
    found: dict[int, Match] = {}
    if not cuts:
        return found
    tokenizer, manifest = finder.tokenizer, finder.shards.manifest
    assert tokenizer and manifest
    if max(len(rest) for _, rest in cuts) >= manifest.settings["seq_len"]:
        _follow_through_full_sequences(finder, cuts)

    separator = tokenizer.backend.decode(manifest.ids_after)
    for match, document, _ in _documents(finder):
        for split, rest in list(cuts):
            if split == match.split and _has_piece_that_starts_with(rest, document, separator):
                found |= {place.document: place for place in cuts.pop((split, rest))}
    return found


def _follow_through_full_sequences(finder: DocumentFinder, cuts: _Cuts) -> None:
    """Add to `cuts` what is still missing after each sequence that lies wholly inside the wanted text."""
    starts: dict[int, list[tuple[bytes, Match]]] = {}
    for (_, rest), places in cuts.items():
        for place in places:
            starts.setdefault(place.document, []).append((rest, place))

    following: list[tuple[bytes, Match]] = []
    for match, document, ends_in_cut in _documents(finder):
        if not ends_in_cut:
            following = []
        following = [(rest[len(document) :], place) for rest, place in following if rest.startswith(document)]
        for rest, place in following:
            cuts.setdefault((place.split, rest), []).append(place)
        following += starts.get(match.document, [])


def _has_piece_that_starts_with(text: bytes, sequence: bytes, separator: bytes) -> bool:
    without_space = text.removeprefix(b" ")  # Some decoders drop the space at the start of a sequence.
    return sequence.startswith((text, without_space)) or separator + text in sequence
