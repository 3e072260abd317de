"""`tok export` and `tok prepare`."""

import tok
from tok.cli.command import Output, command
from tok.cli.output import as_json
from tok.display.text import paragraphs
from tok.requests.shards import ExportRequest, PrepareRequest


@command(ExportRequest)
def export(request: ExportRequest, json: bool) -> Output:
    """Write shards that a trainer reads. Run it again to resume.

    \b
      tok export data/ -t mine -o out/
      tok export data/ -t gpt2 -o out/ --format megatron --shuffle
      tok export data/ -t gpt2 -o out/ --dedup --decontaminate test.jsonl
      tok export data/ -t gpt2 -o out/ --mix web=70 --mix code=30 --tokens 1M
      tok export chats.jsonl -t smollm2 -o out/ --chat --format parquet --seq-len 2048 --pack
    """
    from tok.api.export import run
    from tok.display import forecast, manifest

    result = run(request)
    if json:
        return as_json(result)
    if isinstance(result, tok.Forecast):
        return paragraphs(*forecast.describe(result))
    return paragraphs(*manifest.describe(result, request.output_dir), *_lines_to_paste(result, request))


def _lines_to_paste(manifest: "tok.Manifest", request: ExportRequest) -> list[str]:
    from tok.base.paths import permitted
    from tok.shards.instructions import by_trainer

    trainers = by_trainer(manifest, permitted(request.folder))
    texts = []
    for name, (configuration, edits) in trainers.items():
        texts += [f"# For {name}\n{configuration}" if len(trainers) > 1 else configuration, *edits]
    return texts


@command(PrepareRequest)
def prepare(request: PrepareRequest, json: bool) -> Output:
    """Train and export in one step, as the Slayer script does.

    \b
      tok prepare --raw-dir raw/ --out-dir data/
    """
    from tok.api.prepare import run

    result = run(request)
    return as_json(result) if json else str(result)
