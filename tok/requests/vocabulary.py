"""The requests of the verbs that list, check and convert one tokenizer."""

from dataclasses import dataclass

from tok.base.errors import OptionError, listed
from tok.base.messages import flag, opt
from tok.corpus.corpus import Corpus
from tok.options.tokenizer_files import ConversionOptions, RankFileOptions, SavingOptions
from tok.options.vocab import LISTS_BESIDE, CheckOptions, ListingOptions
from tok.options.workers import WorkerOptions
from tok.requests.argument import TokenizerLike, argument, corpus_argument, tokenizer_argument
from tok.requests.request import Request

_BESIDE_HELP = f"A second tokenizer, for {flag('show')} shared and the like."


@dataclass(frozen=True, kw_only=True)
class VocabRequest(Request):
    verb = "vocab"

    tokenizer: TokenizerLike = tokenizer_argument()
    options: ListingOptions
    workers: WorkerOptions
    beside: "TokenizerLike | None" = argument("tokenizer", _BESIDE_HELP, "--beside", default=None, metavar="TOKENIZER")
    corpus: Corpus | None = corpus_argument("--corpus", default=None)

    def validate(self) -> None:
        if self.beside is not None and self.options.show not in LISTS_BESIDE:
            raise OptionError("beside", f"needs {opt('show')} with one of {listed(LISTS_BESIDE)}.")


@dataclass(frozen=True, kw_only=True)
class CheckRequest(Request):
    verb = "check"

    tokenizer: TokenizerLike = tokenizer_argument()
    options: CheckOptions
    workers: WorkerOptions
    corpus: Corpus | None = corpus_argument("--corpus", default=None)


@dataclass(frozen=True, kw_only=True)
class ConvertRequest(Request):
    verb = "convert"

    tokenizer: TokenizerLike = tokenizer_argument()
    options: ConversionOptions
    rank_file: RankFileOptions
    saving: SavingOptions
