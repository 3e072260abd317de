"""Commands that make or examine a tokenizer."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tok
from tok.base.units import change, pairs
from tok.cli.flags import Force, Json, Keywords, Name, OutputDir, TokenizerArgument
from tok.cli.output import as_json, paragraphs, table

MinFrequency = Annotated[int, Option(help="Merge no pair that is rarer than this.")]
MaxPieceBytes = Annotated[int, Option(help="Cut longer pieces for merging; 0 for no cap.")]
Weights = Annotated[list[str] | None, Option(metavar="GROUP=W", help="Scale a group's counts.")]
MaxMemory = Annotated[str | None, Option(help="Drop the rarest pieces to stay within this, such as 8G.")]
Pattern = Annotated[str | None, Option(help="gpt2, llama3, cl100k, qwen2, nanochat, o200k or a regular expression.")]


def train(
    corpus: "tok.Corpus",
    run: Keywords,
    output_dir: OutputDir = None,
    name: Name = None,
    vocab_size: Annotated[str | None, Option(help="Entries in all, specials included. [default: 32768]")] = None,
    pattern: Pattern = None,
    special: Annotated[list[str] | None, Option(help="Special tokens, from id 0. [default: <|endoftext|>]")] = None,
    min_frequency: MinFrequency = 2,
    max_piece_bytes: MaxPieceBytes = 256,
    preset: Annotated[str | None, Option(help="nanochat or bos-eos.")] = None,
    reserve: Annotated[int, Option(help="Spare special tokens, to rename later.")] = 0,
    bos_token: Annotated[str | None, Option(help="The special token that begins a text.")] = None,
    eos_token: Annotated[str | None, Option(help="The special token that ends a text.")] = None,
    pad_token: Annotated[str | None, Option(help="The special token that pads a batch.")] = None,
    chat_template: Annotated[str | None, Option(metavar="FILE", help="A Jinja chat template to store.")] = None,
    weight: Weights = None,
    max_memory: MaxMemory = None,
    force: Force = False,
    json: Json = False,
) -> str | bytes:
    """Train a byte-level BPE. The default pattern is o200k.

    \b
      tok train sample --vocab-size 8192 --name first
      tok train data/ --pattern gpt2 --weight pl=3 -o tokenizer/
    """
    from tok.api.names import Destination, short_name

    destination = Destination(output_dir, name, f"{short_name(corpus.description[0])}-bpe", force=force)
    trained = tok.train(
        corpus,
        vocab_size,
        pattern=pattern,
        special=special,
        min_frequency=min_frequency,
        max_piece_bytes=max_piece_bytes,
        preset=preset,
        reserve=reserve,
        bos_token=bos_token,
        eos_token=eos_token,
        pad_token=pad_token,
        chat_template=chat_template,
        weight=pairs(weight, "--weight", "GROUP=NUMBER", float),
        max_memory=max_memory,
        **run,
    )
    return _saved(trained, destination.write(trained.files()), json)


def extend(
    tokenizer: TokenizerArgument,
    corpus: "tok.Corpus",
    run: Keywords,
    add: Annotated[str, Option(help="How many tokens to add.")],
    output_dir: OutputDir = None,
    name: Name = None,
    min_frequency: MinFrequency = 2,
    max_piece_bytes: MaxPieceBytes = 256,
    weight: Weights = None,
    max_memory: MaxMemory = None,
    force: Force = False,
    json: Json = False,
) -> str | bytes:
    """Add tokens to a byte-level BPE, keeping every old id.

    \b
      tok extend gpt2 polish/ --add 4000 --name gpt2-pl
    """
    from tok.api.names import Destination, short_name

    destination = Destination(output_dir, name, f"{short_name(tokenizer)}-extended", force=force)
    weights = pairs(weight, "--weight", "GROUP=NUMBER", float)
    extended = tok.extend(
        tokenizer,
        corpus,
        add,
        min_frequency=min_frequency,
        max_piece_bytes=max_piece_bytes,
        weight=weights,
        max_memory=max_memory,
        **run,
    )
    return _saved(extended, destination.write(extended.files()), json)


def prune(
    tokenizer: TokenizerArgument,
    corpus: "tok.Corpus",
    run: Keywords,
    vocab_size: Annotated[str, Option(help="The size to reach.")],
    output_dir: OutputDir = None,
    name: Name = None,
    force: Force = False,
    json: Json = False,
) -> str | bytes:
    """Remove the tokens that a corpus needs least.

    \b
      tok prune gpt2 english/ --vocab-size 16384 --name gpt2-small
    """
    from tok.api.names import Destination, short_name

    destination = Destination(output_dir, name, f"{short_name(tokenizer)}-pruned", force=force)
    pruned = tok.prune(tokenizer, corpus, vocab_size, **run)
    return _saved(pruned, destination.write(pruned.files()), json)


def convert(
    tokenizer: TokenizerArgument,
    output_dir: OutputDir = None,
    name: Name = None,
    to: Annotated[str | None, Option(help="hf, tiktoken or gpt2. [default: hf, where there is such a form]")] = None,
    preset: Annotated[str | None, Option(help="For a rank file: talkie, talkie-chat, blt or llama3.")] = None,
    pattern: Pattern = None,
    special: Annotated[list[str] | None, Option(metavar="TOKEN=ID", help="A rank file's special tokens.")] = None,
    rename: Annotated[list[str] | None, Option(metavar="OLD=NEW", help="Rename a special token; its id stays.")] = None,
    force: Force = False,
    json: Json = False,
) -> str | bytes:
    """Import a tokenizer, or write it for another library.

    \b
      tok convert cl100k_base -o cl100k/
      tok convert tokenizer.model --preset llama3 --name llama
      tok convert mine --to tiktoken -o ranks/
    """
    from tok.api.convert import converted
    from tok.api.names import Destination, short_name

    destination = Destination(output_dir, name, short_name(tokenizer), force=force)
    specials, names = pairs(special, "--special", "TOKEN=ID", int), pairs(rename, "--rename", "OLD=NEW", str)
    written, files = converted(tok.load(tokenizer, preset=preset, pattern=pattern, special=specials), to, names)
    folder = destination.write(files)
    if json:
        return as_json({"path": folder, "vocab_size": written.vocab_size, "kind": written.kind})
    return paragraphs(f"Saved a {written.kind} tokenizer of {written.vocab_size:,} entries to {folder}")


def check(tokenizer: TokenizerArgument, json: Json = False) -> str | bytes:
    """Report what could go wrong with a tokenizer.

    \b
      tok check HuggingFaceTB/SmolLM2-135M-Instruct
    """
    health = tok.check(tokenizer)
    if json:
        return as_json(health)
    rows = [(finding.severity, finding.code, finding.message) for finding in health.findings]
    return paragraphs(
        f"{health.tokenizer}: {health.kind}, {health.vocab_size:,} entries",
        table(("severity", "code", "finding"), rows, text_columns=3),
    )


def _saved(tokenizer: "tok.Tokenizer", folder: Path, json: bool) -> str | bytes:
    from tok.studio.glossary import WEIGHED

    record = tokenizer.training
    if json:
        return as_json(
            {"path": folder, "vocab_size": tokenizer.vocab_size, "special_ids": tokenizer.special_tokens, **record}
        )
    if effect := record.get("effect"):
        counts = {name: (group["before"], group["after"]) for name, group in effect["groups"].items()}
        rows = [(name, *pair, change(*pair)) for name, pair in counts.items()]
        figures = table((f"{effect['on']} text", "tokens before", "tokens after", "change"), rows)
        if len(rows) > 1:
            figures += f"\nIn all: {effect['change']:+.1%}" + (f", {WEIGHED}." if effect["weighted"] else ".")
    else:
        sides: list[tuple[Any, ...]] = [(side, *record[side].values()) for side in ("train", "val") if side in record]
        figures = table(
            ("", "documents", "bytes", "tokens", "bytes a token"),
            [(*row, row[2] / row[3] if row[3] else None) for row in sides],
        )
        if weighted := record.get("weighted_bytes_per_token"):
            figures += f"\nHeld out: {weighted:.3f} bytes a token, {WEIGHED}."
    ids = tokenizer.encode(sentence := "Once upon a time, there was a little fox.")
    example = f"{sentence}\n{ids}\n{tokenizer.decode(ids)}"
    return paragraphs(f"Saved {tokenizer.vocab_size:,} entries to {folder}", figures, example)
