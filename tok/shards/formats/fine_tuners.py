"""The lines with which fine-tuning tools read a table of ids."""

from collections.abc import Callable
from dataclasses import dataclass

from tok.shards.formats.base import ExportInfo, ShardSizes, Trainer, yaml_string

OLDEST_TRL = "1.0"  # the oldest version with which the printed lines work

LoadingLine = Callable[[ExportInfo, ShardSizes], str]  # the line of Python that loads an export as `dataset`


@dataclass
class Trl(Trainer):
    trainer = "TRL's SFTTrainer"
    loading_line: LoadingLine
    eos: str | None = None  # a token to use in place of the tokenizer's own EOS

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        lines = ["import datasets, trl", self.loading_line(export, written)]
        if export.has_tokenizer_json:
            lines[0] = "import datasets, transformers, trl"
            eos = f", eos_token={self.eos!r}" if self.eos else ""
            lines.append(f"tokenizer = transformers.AutoTokenizer.from_pretrained({str(export.folder)!r}{eos})")
        settings = "max_length=None, padding_free=True" if export.options.pack else "max_length=None"
        return "\n".join([*lines, _sft_trainer_line(settings, written, has_tokenizer=export.has_tokenizer_json)])

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        edits = [
            f"These lines are for TRL {OLDEST_TRL} or later. Give it your `model`.",
            "With max_length=None it cuts nothing; by default it cuts at 1,024 tokens.",
        ]
        if export.options.pack:
            edits.append("Keep padding_free on and its own packing off, or packed documents may see each other.")
        return edits


@dataclass
class Unsloth(Trainer):
    trainer = "unsloth"
    loading_line: LoadingLine

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        length = export.sequence_length
        lines = [
            "import unsloth, datasets, trl",  # in this order, since it patches the others
            f"model, tokenizer = unsloth.FastLanguageModel.from_pretrained(model_name, max_seq_length={length})",
            "model = unsloth.FastLanguageModel.get_peft_model(model)",
            self.loading_line(export, written),
            _sft_trainer_line(f"max_length={length}", written, has_tokenizer=True),
        ]
        return "\n".join(lines)

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        return [
            "Give it your `model_name`. It cuts at max_seq_length, so do not lower that. "
            "Leave out train_on_responses_only, since the labels are already there."
        ]


def _sft_trainer_line(settings: str, written: ShardSizes, *, has_tokenizer: bool) -> str:
    arguments = [f"args=trl.SFTConfig({settings})", "train_dataset=dataset['train']"]
    if written["val"]:
        arguments.append("eval_dataset=dataset['validation']")
    if has_tokenizer:
        arguments.append("processing_class=tokenizer")
    return f"trainer = trl.SFTTrainer(model, {', '.join(arguments)})"


@dataclass
class Axolotl(Trainer):
    """axolotl treats a data set as tokenized already if it has input_ids, labels and attention_mask."""

    trainer = "axolotl"
    source: Callable[[ExportInfo, str], dict[str, str]]  # the keys that say where a split lies

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        lines = [f"sequence_len: {export.sequence_length}"]
        for split, key in (("train", "datasets"), ("val", "test_datasets")):
            if written[split]:
                lines += [f"{key}:", f"- path: {yaml_string(export.shards)}"]
                lines += [f"  {name}: {yaml_string(value)}" for name, value in self.source(export, split).items()]
        return "\n".join(lines)

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        return [
            "axolotl drops any conversation that is longer than sequence_len, so do not lower that. It caches by path, "
            "not content: after exporting again, delete its dataset_prepared_path (last_run_prepared by default)."
        ]


class LlamaFactory(Trainer):
    trainer = "LLaMA-Factory"

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        lines = ["stage: sft", f"tokenized_path: {yaml_string(export.shards)}", "dataset: unused"]
        if written["val"]:
            lines.append("eval_dataset: unused")
        return "\n".join(lines)

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        return [
            "LLaMA-Factory demands a data set's name, and then reads only tokenized_path. "
            "Its template, cutoff_len and packing do not change these ids."
        ]
