"""Commands that write and read shards."""

from typing import Annotated

from typer import Argument, Option

import tok
from tok.base import encoding_path
from tok.cli.command import Failure
from tok.cli.flags import Force, Json, Keywords, Threads, TokenizerOption, only
from tok.cli.output import as_json, paragraphs, table


def export(
    corpus: "tok.Corpus",
    options: Keywords,
    tokenizer: TokenizerOption,
    output_dir: Annotated[str | None, Option("--output-dir", "-o", help="The folder to write.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only estimate each group's tokens, epochs and size.")] = False,
    force: Force = False,
    json: Json = False,
) -> str | bytes:
    """Write shards that a trainer reads. Run it again to resume.

    \b
      tok export data/ -t mine -o out/
      tok export data/ -t gpt2 -o out/ --format megatron --shuffle
      tok export data/ -t gpt2 -o out/ --mix web=70 --mix code=30 --tokens 10B
      tok export chats.jsonl -t smollm2 -o out/ --chat --format parquet --seq-len 2048 --pack
    """
    from tok.api.export import instructions
    from tok.base.paths import permitted

    manifest = tok.export(corpus, only(tokenizer), output_dir, force=force, dry_run=dry_run, **options)
    if json:
        return as_json(manifest)
    if isinstance(manifest, tok.Forecast):
        return _forecast(manifest)
    rows = [
        (side, *vars(totals).values(), sum(file.split == side for file in manifest.files))
        for side, totals in manifest.splits.items()
    ]
    configuration, edits = instructions(manifest, permitted(str(output_dir)))
    heading = f"Wrote {manifest.format} shards of {manifest.dtype} ids to {output_dir}\n"
    heading += encoding_path.describe([(manifest.tokenizer, manifest.encoding_path)])
    sides = table(("", "documents", "bytes", "tokens", "shards"), rows)
    groups = table(manifest.GROUP_COLUMNS, manifest.group_rows()) if manifest.is_mixed else None
    return paragraphs(heading, sides, groups, _chat_counts(manifest), configuration, *edits)


def _forecast(expected: "tok.Forecast") -> str:
    from tok.base.units import short

    rows = [
        (
            name,
            short(group.available),
            f"{group.share:.1%}",
            short(group.tokens),
            f"{group.epochs:.3g}",
            short(group.val_tokens),
            short(group.disk_bytes, "B"),
        )
        for name, group in expected.groups.items()
    ]
    total = "in all", "", "", short(expected.tokens), "", short(expected.val_tokens), short(expected.disk_bytes, "B")
    columns = "group", "available", "share", "tokens", "epochs", "held out", "disk"
    return paragraphs("Estimates from a sample. Nothing was written.", table(columns, [*rows, total]))


def _chat_counts(manifest: "tok.Manifest") -> str | None:
    rows = [
        (side, each.sequences, each.learned_tokens, each.fill and f"{each.fill:.1%}")
        for side, each in (manifest.chat or {}).items()
    ]
    return table(("", "sequences", "tokens with loss", "not padding"), rows) if rows else None


def verify(
    directory: Annotated[str, Argument(metavar="DIR", help="An export's folder.")],
    threads: Threads = None,
    json: Json = False,
) -> str | bytes:
    """Check an export against its manifest.

    \b
      tok verify out/
    """
    result = tok.verify(directory, threads=threads)
    if not result.ok:
        raise Failure(" ".join(["Verification failed.", *result.problems[:20]]), as_json(result) if json else b"")
    return as_json(result) if json else f"OK: all {result.files:,} files match the manifest."


def inspect(
    path: Annotated[str, Argument(help="An export, a folder of shards, or one shard.")],
    options: Keywords,
    tokenizer: Annotated[
        list[str] | None, Option("--tokenizer", "-t", help="Decode with this. [default: the export's own]")
    ] = None,
    json: Json = False,
) -> str | bytes:
    """Describe and decode shards, Tok's or anyone's.

    \b
      tok inspect out/ --doc 0
      tok inspect train.bin --dtype uint16 -t gpt2
    """
    found = tok.inspect(path, only(tokenizer) if tokenizer else None, **options)
    if json:
        return as_json(found)
    lengths = found.lengths and f"{found.lengths.min:,} to {found.lengths.max:,}, median {found.lengths.median:,}"
    rows = [("width", found.dtype), ("files", found.files), ("tokens", found.tokens), ("documents", found.documents)]
    rows += [("tokens per document", lengths), ("highest id", found.highest_id), ("decoded with", found.tokenizer)]
    document = found.document.text or " ".join(map(str, found.document.ids)) if found.document else None
    if found.learned_tokens is not None:
        rows.append(("tokens with loss", found.learned_tokens))
    if document and found.document and (spans := found.document.learned_spans):
        for start, end in reversed(spans):
            document = f"{document[:start]}⟦{document[start:end]}⟧{document[end:]}"
        document = f"Tokens between ⟦ and ⟧ carry loss.\n\n{document}"
    return paragraphs(table(("format", found.format), rows, text_columns=2), document)


def prepare(
    raw_dir: Annotated[str, Option(help="A folder of *.txt files.")],
    out_dir: Annotated[str, Option(help="Where the tokenizer and shards go.")],
    options: Keywords,
    threads: Threads = None,
    json: Json = False,
) -> str | bytes:
    """Train and export in one step, as the Slayer script does.

    \b
      tok prepare --raw-dir raw/ --out-dir data/
    """
    done = tok.prepare(raw_dir, out_dir, threads=threads, **options)
    if json:
        return as_json(done)
    return (
        f"tokenizer={done.tokenizer}\ntrain_files={done.train_files} train_tokens={done.train_tokens}\n"
        f"val_files={done.val_files} val_tokens={done.val_tokens}"
    )
