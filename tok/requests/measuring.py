"""The requests of the verbs that measure tokenizers on text."""

from dataclasses import dataclass

from tok.base.errors import OptionError
from tok.base.messages import opt
from tok.corpus.corpus import Corpus
from tok.options.chats import ChatOptions
from tok.options.measuring import ComparisonOptions, CountOptions, DiffOptions, SweepOptions
from tok.options.split import SplitOptions
from tok.options.workers import WorkerOptions
from tok.requests.argument import TokenizerLike, argument, corpus_argument, tokenizer_argument, tokenizer_flag
from tok.requests.request import Request


@dataclass(frozen=True, kw_only=True)
class CompareRequest(Request):
    verb = "compare"

    corpus: Corpus = corpus_argument()
    tokenizers: tuple[TokenizerLike, ...] = tokenizer_flag("Once for each tokenizer.", is_repeated=True)
    options: ComparisonOptions
    chat: ChatOptions
    split: SplitOptions
    workers: WorkerOptions
    baseline: "TokenizerLike | None" = argument(
        "tokenizer", "Differences are from this tokenizer. [default: the first]", "--baseline", default=None
    )

    def validate(self) -> None:
        if self.chat.chat and self.options.parallel is not None:
            raise OptionError("chat", f"takes conversations, and {opt('parallel')} takes lines of text. Choose one.")


@dataclass(frozen=True, kw_only=True)
class SweepRequest(Request):
    verb = "sweep"

    corpus: Corpus = corpus_argument()
    tokenizer: "TokenizerLike | None" = tokenizer_flag(default=None)
    options: SweepOptions
    split: SplitOptions
    workers: WorkerOptions

    def validate(self) -> None:
        if self.tokenizer is None and not self.options.method:
            raise OptionError("method", "is needed to say what to train, unless a tokenizer is given to measure.")
        if self.tokenizer is not None and self.options.pattern is not None:
            raise OptionError("pattern", "cannot go with a tokenizer, whose own pattern every method shares.")


@dataclass(frozen=True, kw_only=True)
class CountRequest(Request):
    verb = "count"

    corpus: Corpus = corpus_argument()
    tokenizers: tuple[TokenizerLike, ...] = tokenizer_flag("Once for each tokenizer.", is_repeated=True)
    options: CountOptions
    chat: ChatOptions
    workers: WorkerOptions


@dataclass(frozen=True, kw_only=True)
class DiffRequest(Request):
    verb = "diff"

    first: TokenizerLike = tokenizer_argument()
    second: TokenizerLike = tokenizer_argument()
    corpus: Corpus | None = corpus_argument(default=None)
    options: DiffOptions
    workers: WorkerOptions
