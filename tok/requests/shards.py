"""The requests of the verbs that write and read shards."""

from dataclasses import dataclass
from pathlib import Path

from tok.base.errors import OptionError, TokError
from tok.base.messages import opt
from tok.corpus.corpus import Corpus, Location
from tok.options.exporting import ChatShardOptions, FilterOptions, InspectionOptions, MixOptions, ShardOptions
from tok.options.split import SplitOptions
from tok.options.training import PreparationOptions
from tok.options.workers import ThreadOptions, WorkerOptions
from tok.requests.argument import TokenizerLike, argument, corpus_argument, tokenizer_flag
from tok.requests.request import Request


@dataclass(frozen=True, kw_only=True)
class ExportRequest(Request):
    verb = "export"

    corpus: Corpus = corpus_argument()
    tokenizer: TokenizerLike = tokenizer_flag()
    options: ShardOptions
    filters: FilterOptions
    mix: MixOptions
    chat: ChatShardOptions
    split: SplitOptions
    workers: WorkerOptions
    output_dir: Location | None = argument("path", "The folder to write.", "--output-dir", "-o", default=None)
    dry_run: bool = argument(
        "switch", "Only estimate each group's tokens, epochs and size.", "--dry-run", default=False
    )
    force: bool = argument("switch", "Replace an earlier result of Tok's.", "--force", default=False, heading="Output")
    benchmarks: tuple[Corpus, ...] = ()  # as Python gives them for `decontaminate`, which keeps only their names

    def validate(self) -> None:
        if self.output_dir is None and not self.dry_run:
            raise TokError(f"The shards need a folder. Give {opt('output_dir')}.")
        if self.options.seq_len is None and self.chat.too_long != "stop":
            raise OptionError("seq_len", f"is needed for {opt('too_long')}: give your model's.")
        if self.options.seq_len and not (self.options.pack or self.chat.chat):
            raise OptionError(
                "seq_len", f"needs {opt('pack', True)} to pack documents, or {opt('chat', True)} for conversations."
            )

    @property
    def folder(self) -> Path:
        """The output folder of an export that has been accepted. A dry run may have none."""
        assert self.output_dir is not None
        return Path(self.output_dir)


@dataclass(frozen=True, kw_only=True)
class VerifyRequest(Request):
    verb = "verify"

    directory: Location = argument("path", "An export's folder.", metavar="DIR")
    workers: ThreadOptions


@dataclass(frozen=True, kw_only=True)
class InspectRequest(Request):
    verb = "inspect"

    path: Location = argument("path", "An export, a folder of shards, or one shard.")
    tokenizer: "TokenizerLike | None" = tokenizer_flag("Decode with this. [default: the export's own]", default=None)
    options: InspectionOptions


@dataclass(frozen=True, kw_only=True)
class PrepareRequest(Request):
    verb = "prepare"

    raw_dir: Location = argument("path", "A folder of *.txt files.", "--raw-dir")
    out_dir: Location = argument("path", "Where the tokenizer and shards go.", "--out-dir")
    options: PreparationOptions
    workers: ThreadOptions
