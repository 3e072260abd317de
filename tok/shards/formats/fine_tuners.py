"""The lines with which fine-tuning tools read a table of ids."""

from tok.shards.formats.base import ExportInfo, ShardSizes

OLDEST_TRL = "1.0"  # the oldest version with which the printed lines work


def trl_lines(export: ExportInfo, written: ShardSizes, loading_line: str, eos: str | None = None) -> str:
    """`eos` is a token that takes the place of the tokenizer's own EOS."""
    lines = ["import datasets, trl", loading_line]
    settings = "max_length=None, padding_free=True" if export.options.pack else "max_length=None"
    arguments = {"args": f"trl.SFTConfig({settings})", "train_dataset": "dataset['train']"}
    if written["val"]:
        arguments["eval_dataset"] = "dataset['validation']"
    if export.has_tokenizer_json:
        lines[0] = "import datasets, transformers, trl"
        other_eos = f", eos_token={eos!r}" if eos else ""
        lines.append(f"tokenizer = transformers.AutoTokenizer.from_pretrained({str(export.folder)!r}{other_eos})")
        arguments["processing_class"] = "tokenizer"
    given = ", ".join(f"{name}={value}" for name, value in arguments.items())
    return "\n".join([*lines, f"trainer = trl.SFTTrainer(model, {given})"])


def trl_edits(export: ExportInfo) -> list[str]:
    edits = [
        f"These lines are for TRL {OLDEST_TRL} or later. Give it your `model`.",
        "With max_length=None it cuts nothing; by default it cuts at 1,024 tokens.",
    ]
    if export.options.pack:
        edits.append("Keep padding_free on and its own packing off, or what shares a sequence may see each other.")
    return edits
