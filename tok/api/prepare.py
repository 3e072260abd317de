"""`tok.prepare`: the Slayer preparation script, flag for flag."""

from dataclasses import dataclass
from pathlib import Path

from tok.api.load import load
from tok.base import progress
from tok.base.arguments import checked
from tok.base.errors import OptionError, TokError, explain_os_errors
from tok.base.messages import opt
from tok.base.ownership import MANIFEST_FILE, written_files
from tok.base.paths import permitted
from tok.base.staging import finish_interrupted
from tok.corpus.corpus import Location
from tok.corpus.slayer import SplitByFile, plan_by_file
from tok.corpus.split_corpus import SplitCorpus
from tok.options.exporting import ShardOptions
from tok.options.groups import WorkerOptions
from tok.options.training import MergingOptions, PreparationOptions, VocabularyOptions
from tok.shards.export import writer
from tok.shards.export.layout import choose_layout
from tok.shards.manifest import read_manifest
from tok.tokenizer import saving
from tok.training import driver
from tok.training.blank import blank_tokenizer
from tok.training.methods.bpe import PlainBpe

_END_OF_TEXT = "<|endoftext|>"
_LARGEST_SIZE = 65536  # its shards are uint16
_ONE_FILE = 2**61


@dataclass
class Prepared:
    tokenizer: Path
    train_files: int
    train_tokens: int
    val_files: int
    val_tokens: int


@explain_os_errors()
@checked
def prepare(
    raw_dir: Location,
    out_dir: Location,
    *,
    vocab_size: int = PreparationOptions.vocab_size,
    val_frac: float = PreparationOptions.val_frac,
    seed: int = PreparationOptions.seed,
    train_tokenizer: bool = False,
    prefix: str = PreparationOptions.prefix,
    threads: int | None = None,
) -> Prepared:
    """Train on the `*.txt` files of a folder, or reuse the tokenizer in `out_dir`, and write one shard a split."""
    options, folder, path = PreparationOptions.among(locals()), permitted(out_dir), Path(out_dir) / "tokenizer.json"
    if vocab_size > _LARGEST_SIZE:
        raise OptionError("vocab_size", f"can be up to {_LARGEST_SIZE}, since the shards are uint16.")
    blank, size = blank_tokenizer(VocabularyOptions(vocab_size, "gpt2"))
    split = SplitByFile(val_frac=val_frac, seed=seed)
    plan = plan_by_file(permitted(raw_dir), split)
    corpus = SplitCorpus(plan, split, WorkerOptions(threads))
    finish_interrupted(folder)
    if MANIFEST_FILE in written_files(folder) and read_manifest(folder).split.by != split.by:
        raise TokError(f"{folder} holds an export that `tok prepare` did not make. Choose another {opt('out_dir')}.")
    if train_tokenizer or not (folder / path.name).exists():
        saving.check_free(folder, force=True)
        settings = {"pattern": "gpt2", **MergingOptions().record(), **options.record()}
        tokenizer = driver.train(PlainBpe(), blank, size, corpus, settings)
    else:
        tokenizer = load(folder / path.name)
        progress.note(
            f"Reusing {path}, of {tokenizer.vocab_size:,} tokens. {opt('train_tokenizer', True)} trains a new one."
        )
    if tokenizer.vocab_size > _LARGEST_SIZE or _END_OF_TEXT not in tokenizer.backend.vocab:
        raise TokError(
            f"{path} has {tokenizer.vocab_size:,} tokens, and must have at most {_LARGEST_SIZE} for uint16, "
            f"{_END_OF_TEXT} among them. Use {opt('train_tokenizer', True)} for a new one."
        )
    layout = choose_layout(tokenizer, ShardOptions(prefix=prefix, shard_tokens=_ONE_FILE, boundary=_END_OF_TEXT))
    manifest = writer.export(writer.ExportRequest(corpus, tokenizer, layout, folder), force=True)
    held_out = sum(file.group == "val" for file in plan.files)
    return Prepared(
        path, len(plan.files) - held_out, manifest.splits["train"].tokens, held_out, manifest.splits["val"].tokens
    )
