"""`tok export` and `tok prepare`."""

import tok
from tok.base import encoding_path
from tok.base.units import short
from tok.cli.command import Output, command
from tok.cli.output import as_json, paragraphs, table
from tok.requests.shards import ExportRequest, PrepareRequest

_MATCHES_SHOWN = 5


@command(ExportRequest)
def export(request: ExportRequest, json: bool) -> Output:
    """Write shards that a trainer reads. Run it again to resume.

    \b
      tok export data/ -t mine -o out/
      tok export data/ -t gpt2 -o out/ --format megatron --shuffle
      tok export data/ -t gpt2 -o out/ --dedup --decontaminate test.jsonl
      tok export data/ -t gpt2 -o out/ --mix web=70 --mix code=30 --tokens 10B
      tok export chats.jsonl -t smollm2 -o out/ --chat --format parquet --seq-len 2048 --pack
    """
    from tok.api.export import run

    result = run(request)
    if json:
        return as_json(result)
    if isinstance(result, tok.Forecast):
        return _describe_forecast(result)
    return _describe_export(result, request)


def _describe_export(manifest: "tok.Manifest", request: ExportRequest) -> str:
    heading = f"Wrote {manifest.format} shards of {manifest.dtype} ids to {request.output_dir}\n"
    heading += encoding_path.describe([(manifest.tokenizer, manifest.encoding_path)])
    rows = []
    for split, totals in manifest.splits.items():
        shards = sum(file.split == split for file in manifest.files)
        rows.append((split, totals.documents, totals.bytes, totals.tokens, shards))
    splits = table(("", "documents", "bytes", "tokens", "shards"), rows)
    accounts = _funnel(manifest), _matches(manifest), splits, _groups(manifest), _sequence_counts(manifest)
    return paragraphs(heading, *accounts, *_lines_to_paste(manifest, request))


def _funnel(manifest: "tok.Manifest") -> str | None:
    if not manifest.funnel:
        return None
    text = table(("", "documents"), manifest.funnel.rows())
    return f"{text}\n{manifest.duplicates_note}" if manifest.duplicates_note else text


def _matches(manifest: "tok.Manifest") -> str | None:
    if not manifest.matches:
        return None
    rows = [(match.document, match.item) for match in manifest.matches[:_MATCHES_SHOWN]]
    text = table(("document left out", "benchmark item"), rows, text_columns=2)
    if len(manifest.matches) > _MATCHES_SHOWN:
        text += f"\nmanifest.json lists {len(manifest.matches):,} under `matches`."
    return text


def _groups(manifest: "tok.Manifest") -> str | None:
    if not manifest.shows_groups:
        return None
    rows = manifest.group_rows()
    return table(list(rows[0]), [list(row.values()) for row in rows])


def _lines_to_paste(manifest: "tok.Manifest", request: ExportRequest) -> list[str]:
    from tok.base.paths import permitted
    from tok.shards.instructions import by_trainer

    trainers = by_trainer(manifest, permitted(request.folder))
    texts = []
    for name, (configuration, edits) in trainers.items():
        texts += [f"# For {name}\n{configuration}" if len(trainers) > 1 else configuration, *edits]
    return texts


def _sequence_counts(manifest: "tok.Manifest") -> str | None:
    if manifest.packing:
        rows = [
            (split, each.sequences, each.cut_documents, each.fill and f"{each.fill:.1%}")
            for split, each in manifest.packing.items()
        ]
        return table(("", "sequences", "documents cut", "not padding"), rows)
    if not manifest.chat:
        return None
    rows = [
        (split, each.sequences, each.learned_tokens, each.fill and f"{each.fill:.1%}")
        for split, each in manifest.chat.items()
    ]
    return table(("", "sequences", "tokens with loss", "not padding"), rows)


def _describe_forecast(expected: "tok.Forecast") -> str:
    header = ["group", "available", "share", "tokens", "epochs", "held out", "disk"]
    rows = [
        [
            name,
            short(group.available),
            f"{group.share:.1%}",
            short(group.tokens),
            f"{group.epochs:.3g}",
            short(group.val_tokens),
            short(group.disk_bytes, "B"),
        ]
        for name, group in expected.groups.items()
    ]
    total = ["in all", "", "", short(expected.tokens), "", short(expected.val_tokens), short(expected.disk_bytes, "B")]
    rows.append(total)
    with_loss = [group.learned_tokens for group in expected.groups.values() if group.learned_tokens is not None]
    if with_loss:
        header.append("tokens with loss")
        for row, tokens in zip(rows, [*with_loss, sum(with_loss)], strict=True):
            row.append(short(tokens))
    return paragraphs("Estimates from a sample. Nothing was written.", table(header, rows))


@command(PrepareRequest)
def prepare(request: PrepareRequest, json: bool) -> Output:
    """Train and export in one step, as the Slayer script does.

    \b
      tok prepare --raw-dir raw/ --out-dir data/
    """
    from tok.api.prepare import run

    result = run(request)
    if json:
        return as_json(result)
    return (
        f"tokenizer={result.tokenizer}\n"
        f"train_files={result.train_files} train_tokens={result.train_tokens}\n"
        f"val_files={result.val_files} val_tokens={result.val_tokens}"
    )
