"""Shows the `Manifest` of an export."""

from tok.base import encoding_path
from tok.base.units import counted
from tok.display.blocks import Blocks, Lines, Table
from tok.shards.manifest import Manifest

_MATCHES_SHOWN = 5


def headline(manifest: Manifest) -> str:
    tokens = counted(sum(totals.tokens for totals in manifest.splits.values()), "token")
    return f"{tokens} of {manifest.tokenizer} in {counted(len(manifest.files), f'{manifest.format} shard')}"


def describe(manifest: Manifest, folder: object = None) -> Blocks:
    """A manifest does not know its own folder, but the command that wrote it does."""
    written = f"Wrote {manifest.format} shards of {manifest.dtype} ids"
    path = encoding_path.describe([(manifest.tokenizer, manifest.encoding_path)])
    yield Lines([f"{written} to {folder}" if folder else written, path])
    if manifest.funnel:
        yield Table(("", "documents"), manifest.funnel.rows(), note=manifest.duplicates_note)
    yield _matches(manifest)
    yield _splits(manifest)
    if manifest.shows_groups:
        yield Table.of_records(manifest.group_rows())
    yield _sequence_counts(manifest)


def _matches(manifest: Manifest) -> Table | None:
    if not manifest.matches:
        return None
    rows = [(match.document, match.item) for match in manifest.matches[:_MATCHES_SHOWN]]
    has_more = len(manifest.matches) > _MATCHES_SHOWN
    note = f"manifest.json lists {len(manifest.matches):,} under `matches`." if has_more else None
    return Table(("document left out", "benchmark item"), rows, text_columns=2, note=note)


def _splits(manifest: Manifest) -> Table:
    rows = []
    for split, totals in manifest.splits.items():
        shards = sum(file.split == split for file in manifest.files)
        rows.append((split, totals.documents, totals.bytes, totals.tokens, shards))
    return Table(("", "documents", "bytes", "tokens", "shards"), rows)


def _sequence_counts(manifest: Manifest) -> Table | None:
    if manifest.packing:
        rows = [
            (split, each.sequences, each.cut_documents, each.fill and f"{each.fill:.1%}")
            for split, each in manifest.packing.items()
        ]
        return Table(("", "sequences", "documents cut", "not padding"), rows)
    if not manifest.chat:
        return None
    rows = [
        (split, each.sequences, each.learned_tokens, each.fill and f"{each.fill:.1%}")
        for split, each in manifest.chat.items()
    ]
    return Table(("", "sequences", "tokens with loss", "not padding"), rows)
