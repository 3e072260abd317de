"""`tok.prepare`: the Slayer preparation script, flag for flag."""

from dataclasses import dataclass
from pathlib import Path

from tok.analysis.evaluator import Bench, announce
from tok.api.names import load
from tok.api.train import Knobs, grown
from tok.base import progress
from tok.base.arguments import checked
from tok.base.errors import TokError, explain_os_errors
from tok.base.ownership import MANIFEST_FILE, receipts
from tok.base.paths import permitted
from tok.base.placement import settle
from tok.corpus.corpus import Location
from tok.corpus.slayer import SplitByFile, plan_by_file
from tok.corpus.split.seen import Seen
from tok.corpus.tasks import Workers
from tok.shards import writer
from tok.shards.layout import choose_layout
from tok.shards.manifest import read_manifest
from tok.tokenizer import folders
from tok.tokenizer.presets import TrainingPreset
from tok.training.blank import blank_tokenizer

_END_OF_TEXT = "<|endoftext|>"
_LARGEST_SIZE = 65536  # its shards are uint16
_ONE_FILE = 2**62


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
    vocab_size: int = 32768,
    val_frac: float = 0.01,
    seed: int = 42,
    train_tokenizer: bool = False,
    prefix: str = "polish",
    threads: int | None = None,
) -> Prepared:
    """Train on the `*.txt` files of a folder, or reuse the tokenizer in `out_dir`, and write one shard a split."""
    blank, config = blank_tokenizer(TrainingPreset("gpt2"), None, None, {}, 0, None)
    if not blank.vocab_size <= vocab_size <= _LARGEST_SIZE:
        raise TokError(f"--vocab-size must be from {blank.vocab_size} to {_LARGEST_SIZE}, since the shards are uint16.")
    split, workers, folder = SplitByFile(val_frac=val_frac, seed=seed), Workers(threads), permitted(out_dir)
    plan, path = plan_by_file(permitted(raw_dir), split), Path(out_dir) / "tokenizer.json"
    settle(folder)
    if MANIFEST_FILE in receipts(folder) and read_manifest(folder).split.by != split.by:
        raise TokError(f"{folder} holds an export that `tok prepare` did not make. Choose another --out-dir.")
    if train_tokenizer or not (folder / path.name).exists():
        folders.check_free(folder, force=True)
        tokenizer = grown(blank, config, vocab_size - blank.vocab_size, Bench(plan, split, workers), Knobs(), Seen())
    else:
        tokenizer = load(folder / path.name)
        progress.note(f"Reusing {path}, of {tokenizer.vocab_size:,} entries. --train-tokenizer trains a new one.")
    if tokenizer.vocab_size > _LARGEST_SIZE or _END_OF_TEXT not in tokenizer.family.vocab:
        raise TokError(
            f"{path} has {tokenizer.vocab_size} entries, and must have at most {_LARGEST_SIZE} for uint16, "
            f"{_END_OF_TEXT} among them. Use --train-tokenizer for a new one."
        )
    layout = choose_layout(tokenizer, "raw", prefix, _ONE_FILE, _END_OF_TEXT, bos=False, eos=False)
    manifest = writer.export(writer.Job(plan, split, tokenizer, layout, folder, workers), force=True)
    announce(manifest.skipped, manifest.warnings)
    held_out = sum(file.group == "val" for file in plan.files)
    return Prepared(
        path, len(plan.files) - held_out, manifest.splits["train"].tokens, held_out, manifest.splits["val"].tokens
    )
