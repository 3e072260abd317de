"""The requests of the verbs that train a tokenizer."""

from dataclasses import dataclass

from tok.base.errors import OptionError
from tok.base.messages import opt
from tok.corpus.corpus import Corpus
from tok.options.choosing import CandidateOptions, ChoiceOptions, RequirementOptions
from tok.options.split import SplitOptions
from tok.options.tokenizer_files import SavingOptions
from tok.options.training import ExtensionOptions, MergingOptions, ModelOptions, PruningOptions, VocabularyOptions
from tok.options.workers import WorkerOptions
from tok.requests.argument import TokenizerLike, corpus_argument, tokenizer_argument, tokenizer_flag
from tok.requests.request import Request


@dataclass(frozen=True, kw_only=True)
class TrainRequest(Request):
    verb = "train"

    corpus: Corpus = corpus_argument()
    options: VocabularyOptions
    merging: MergingOptions
    split: SplitOptions
    workers: WorkerOptions
    saving: SavingOptions
    dev_corpus: Corpus | None = None  # Python may give a `Corpus` for `dev`, of which the option keeps only the name


@dataclass(frozen=True, kw_only=True)
class ExtendRequest(Request):
    verb = "extend"

    tokenizer: TokenizerLike = tokenizer_argument()
    corpus: Corpus | None = corpus_argument(default=None)
    options: ExtensionOptions
    weights: ModelOptions
    merging: MergingOptions
    split: SplitOptions
    workers: WorkerOptions
    saving: SavingOptions
    dev_corpus: Corpus | None = None  # Python may give a `Corpus` for `dev`, of which the option keeps only the name
    word_list: tuple[str, ...] = ()  # Python may give the words themselves in place of their file

    def validate(self) -> None:
        if self.options.add and self.corpus is None:
            raise OptionError("add", "learns tokens from a corpus, so name one.")
        for_learning = [name for name in ("script", "keep_marks") if getattr(self.options, name)]
        unused = [] if self.options.add else [*for_learning, *self.merging.changed()]
        if unused:
            raise OptionError(unused[0], f"is for learning tokens from a corpus, so it needs {opt('add')}.")


@dataclass(frozen=True, kw_only=True)
class PruneRequest(Request):
    verb = "prune"

    tokenizer: TokenizerLike = tokenizer_argument()
    corpus: Corpus | None = corpus_argument(default=None)
    options: PruningOptions
    weights: ModelOptions
    split: SplitOptions
    workers: WorkerOptions
    saving: SavingOptions

    def validate(self) -> None:
        if self.options.vocab_size is not None and self.corpus is None:
            raise OptionError("vocab_size", "needs a corpus, which tells what tokens are needed least.")


@dataclass(frozen=True, kw_only=True)
class ChooseRequest(Request):
    verb = "choose"

    corpus: Corpus = corpus_argument()
    tokenizers: tuple[TokenizerLike, ...] = tokenizer_flag("Also measure this one.", is_repeated=True, default=())
    options: ChoiceOptions
    requirements: RequirementOptions
    shared: CandidateOptions
    split: SplitOptions
    workers: WorkerOptions
    saving: SavingOptions
    eval_corpus: Corpus | None = None  # Python may give a `Corpus` for `eval`, of which the option keeps only the name
