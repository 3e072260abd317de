"""Commands that make a tokenizer."""

from typing import Annotated, Any

from typer import Option

import tok
from tok.base.units import change, signed_percent
from tok.cli.flags import Json, Keywords, TokenizerArgument
from tok.cli.output import as_json, paragraphs, table
from tok.options.groups import SavingOptions


def train(corpus: "tok.Corpus", options: Keywords, saving: SavingOptions, json: Json = False) -> str | bytes:
    """Train a byte-level BPE.

    \b
      tok train sample --vocab-size 8192 --name first
      tok train sample --vocab-size 8192 --method superbpe
      tok train languages/ --method parity --dev translations/
      tok train data/ --pattern gpt2 --weight pl=3 -o tokenizer/
    """
    destination = _destination(saving, corpus.description[0], f"-{options.get('method', 'bpe')}")
    return _saved(tok.train(corpus, **options), destination, json)


def extend(
    tokenizer: TokenizerArgument,
    corpus: "tok.Corpus | None",
    options: Keywords,
    saving: SavingOptions,
    json: Json = False,
) -> str | bytes:
    """Add tokens to a byte-level BPE, keeping every old id.

    \b
      tok extend gpt2 polish/ --add 4000 --name gpt2-pl
      tok extend gpt2 --words terms.txt --special '<|tool|>' -o extended/
    """
    destination = _destination(saving, tokenizer, "-extended")
    return _saved(tok.extend(tokenizer, corpus, **options), destination, json)


def prune(
    tokenizer: TokenizerArgument,
    corpus: "tok.Corpus | None",
    options: Keywords,
    saving: SavingOptions,
    json: Json = False,
) -> str | bytes:
    """Remove the tokens that a corpus needs least, or those that you name.

    \b
      tok prune gpt2 english/ --vocab-size 16384 --name gpt2-small
      tok prune gpt2 --remove rawdownload --remove-ids 37574,30212 -o mended/
    """
    destination = _destination(saving, tokenizer, "-pruned")
    return _saved(tok.prune(tokenizer, corpus, **options), destination, json)


def choose(
    corpus: "tok.Corpus",
    options: Keywords,
    saving: SavingOptions,
    tokenizers: Annotated[list[str] | None, Option("--tokenizer", "-t", help="Also measure this one.")] = None,
    report: Annotated[
        str | None, Option(metavar="FILE", help="Also write an .html report.", rich_help_panel="Output")
    ] = None,
    json: Json = False,
) -> str | bytes:
    """Train candidates, and save the one that needs the least compute.

    \b
      tok choose sample --model-params 124M
      tok choose data/ --model-params 1.3B --width 2048 -t mine -o chosen/ --report choice.html
    """
    from tok.base.files import write_file
    from tok.charts.report import report_path

    destination = _destination(saving, corpus.description[0], "-chosen")
    path = None if report is None else report_path(report, [".html"], force=saving.force)
    result = tok.choose(corpus, tokenizers=tokenizers or (), **options)
    folder = destination.write(result.tokenizer.files())
    if path:
        from tok.charts.choice_report import as_html

        write_file(path, as_html(result))
    if json:
        return as_json({"path": folder} | {name: value for name, value in vars(result).items() if name[0] != "_"})
    from tok.analysis.choose.result import COST

    rows = result.summary()
    return paragraphs(
        table(list(rows[0]), (list(row.values()) for row in rows), text_columns=3),
        COST,
        result.text,
        "\n".join(result.reasons),
        "\n  ".join(["What would change the choice:", *result.would_change]),
        "\n  ".join(["What it gives up:", *result.chosen.gives_up]) if result.chosen.gives_up else None,
        f"Saved {result.choice}, with a vocabulary of {result.chosen.vocab_size:,}, to {folder}",
    )


def convert(tokenizer: TokenizerArgument, options: Keywords, saving: SavingOptions, json: Json = False) -> str | bytes:
    """Import a tokenizer, or write it for another library.

    \b
      tok convert cl100k_base -o cl100k/
      tok convert tokenizer.model --preset llama3 --name llama
      tok convert mine --to tiktoken -o ranks/
    """
    from tok.api.convert import converted

    destination = _destination(saving, tokenizer)
    written, files = converted(tokenizer, options)
    folder = destination.write(files)
    if json:
        return as_json({"path": folder, "vocab_size": written.vocab_size, "kind": written.kind})
    return paragraphs(f"Saved a {written.kind} tokenizer of {written.vocab_size:,} tokens to {folder}")


def _destination(saving: SavingOptions, source: str, suffix: str = "") -> Any:
    from tok.api.names import Destination, short_name

    return Destination(saving.output_dir, saving.name, short_name(source) + suffix, force=saving.force)


def _saved(tokenizer: "tok.Tokenizer", destination: Any, json: bool) -> str | bytes:
    from tok.analysis.measure.metrics import WEIGHED
    from tok.analysis.method_summaries import PARITY_COLUMNS, about_parity, about_secrets, about_stages, parity_rows

    record, folder = tokenizer.training, destination.write(tokenizer.files())
    if json:
        return as_json(
            {"path": folder, "vocab_size": tokenizer.vocab_size, "special_ids": tokenizer.special_tokens, **record}
        )
    if effect := record.get("effect"):
        counts = {name: (group["before"], group["after"]) for name, group in effect["groups"].items()}
        rows = [(name, *pair, change(*pair)) for name, pair in counts.items()]
        figures = table((f"{effect['on']} text", "tokens before", "tokens after", "change"), rows)
        if len(rows) > 1:
            figures += f"\nIn all: {signed_percent(effect['change'])}" + (
                f", {WEIGHED}." if effect["weighted"] else "."
            )
    elif record["kind"] == "extended" and "train" not in record:
        figures = f"New tokens: {tokenizer.vocab_size - record['source_vocab_size']:,}, which id_map.json lists."
    elif record["kind"] == "pruned":
        figures = ""
    else:
        sides: list[Any] = [
            (side, *counts.values())
            for side, counts in (("train", record.get("train")), ("val", record.get("val")))
            if counts
        ]
        figures = table(
            ("", "documents", "bytes", "tokens", "bytes per token"),
            [(*row, row[2] / row[3] if row[3] else None) for row in sides],
        )
        if weighted := record.get("weighted_bytes_per_token"):
            figures += f"\nHeld out: {weighted:.3f} bytes per token, {WEIGHED}."
    if secrets := about_secrets(record.get("secrets_left_out", {})):
        figures += f"\n{secrets}"
    if first := record.get("first_stage"):
        figures += f"\n{about_stages(first)}"
    if parity := record.get("parity"):
        figures += f"\n\n{table(PARITY_COLUMNS, parity_rows(parity))}\n{about_parity(parity)}"
    ids = tokenizer.encode(sentence := "Once upon a time, there was a little fox.")
    example = f"{sentence}\n{ids}\n{tokenizer.decode(ids)}"
    return paragraphs(f"Saved a tokenizer of {tokenizer.vocab_size:,} tokens to {folder}", figures, example)
