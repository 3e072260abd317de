"""`tok.prepare`: the Slayer preparation script, flag for flag."""

from dataclasses import dataclass
from pathlib import Path

from tok.api.load import load
from tok.base import progress
from tok.base.displayed import Displayed
from tok.base.errors import TokError, explain_os_errors
from tok.base.limits import UINT16_VOCAB_SIZE
from tok.base.messages import opt
from tok.base.ownership import MANIFEST_FILE, written_files
from tok.base.paths import permitted
from tok.base.staging import finish_interrupted
from tok.corpus.corpus import Location
from tok.corpus.slayer import SplitByFile, plan_by_file
from tok.corpus.split_corpus import SplitCorpus
from tok.options.exporting import ShardOptions
from tok.options.training import MergingOptions, PreparationOptions, VocabularyOptions
from tok.options.workers import WorkerOptions
from tok.requests.shards import PrepareRequest
from tok.shards.export import steps
from tok.shards.export.job import ExportJob
from tok.shards.export.layout import choose_layout
from tok.shards.manifest import read_manifest
from tok.tokenizer import saving
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import driver
from tok.training.blank import blank_tokenizer
from tok.training.methods.bpe import PlainBpe

_END_OF_TEXT = "<|endoftext|>"
_UNLIMITED_TOKENS = 2**61  # so that each split is one shard


@dataclass(repr=False)
class Prepared(Displayed):
    tokenizer: Path
    train_files: int
    train_tokens: int
    val_files: int
    val_tokens: int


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
    """Train on the `*.txt` files of a folder, or reuse the tokenizer in `out_dir`, and write one shard per split."""
    return run(PrepareRequest.from_keywords(locals()))


@explain_os_errors()
def run(request: PrepareRequest) -> Prepared:
    options = request.options
    folder = permitted(request.out_dir)
    path = Path(request.out_dir) / "tokenizer.json"  # as it was given, for messages and the result
    blank, vocab_size = blank_tokenizer(VocabularyOptions(options.vocab_size, "gpt2"))
    split = SplitByFile(val_frac=options.val_frac, seed=options.seed)
    plan = plan_by_file(permitted(request.raw_dir), split)
    corpus = SplitCorpus(plan, split, WorkerOptions(request.workers.threads))
    finish_interrupted(folder)
    if MANIFEST_FILE in written_files(folder) and read_manifest(folder).split.by != split.by:
        raise TokError(f"{folder} holds an export that `tok prepare` did not make. Choose another {opt('out_dir')}.")

    if options.train_tokenizer or not (folder / path.name).exists():
        saving.check_free(folder, force=True)
        settings = {"pattern": "gpt2", **MergingOptions().record(), **options.record()}
        tokenizer = driver.train(PlainBpe(), blank, vocab_size, corpus, settings)
    else:
        tokenizer = load(folder / path.name)
        progress.note(
            f"Reusing {path}, of {tokenizer.vocab_size:,} tokens. {opt('train_tokenizer', True)} trains a new one."
        )
    _check_fits_the_shards(tokenizer, path)

    shard_options = ShardOptions(prefix=options.prefix, shard_tokens=_UNLIMITED_TOKENS, boundary=_END_OF_TEXT)
    layout = choose_layout(tokenizer, shard_options)
    manifest = steps.export(ExportJob(corpus, tokenizer, layout, folder), force=True)
    val_files = sum(file.group == "val" for file in plan.files)
    return Prepared(
        tokenizer=path,
        train_files=len(plan.files) - val_files,
        train_tokens=manifest.splits["train"].tokens,
        val_files=val_files,
        val_tokens=manifest.splits["val"].tokens,
    )


def _check_fits_the_shards(tokenizer: Tokenizer, path: Path) -> None:
    if tokenizer.vocab_size > UINT16_VOCAB_SIZE or _END_OF_TEXT not in tokenizer.backend.vocab:
        raise TokError(
            f"{path} has {tokenizer.vocab_size:,} tokens, and must have at most {UINT16_VOCAB_SIZE} for uint16, "
            f"{_END_OF_TEXT} among them. Use {opt('train_tokenizer', True)} for a new one."
        )
