"""Extending a tokenizer with the words, special tokens and other added tokens that the user gives."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from tok.analysis.measure.evaluator import Evaluator
from tok.base import progress
from tok.base.errors import OptionError, TokError, blamed_on, excerpt, explain_os_errors, utf8
from tok.base.messages import opt
from tok.base.paths import permitted
from tok.corpus.split_corpus import SplitCorpus
from tok.options.training import ExtensionOptions
from tok.pretokens import patterns
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.record import TrainingRecord
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json.alphabet import bytes_to_token
from tok.tokenizer.tokenizer_json.character_models import READ_AS_BYTES
from tok.tokenizer.vocabulary import vocabulary_of
from tok.training.adapting.effect import effect_between
from tok.training.adapting.id_map import id_map_file
from tok.training.added_tokens import check_added_tokens

_LONGEST_WORD = 100


@dataclass(frozen=True)
class Additions:
    words: list[str]
    special_tokens: list[str]
    added_tokens: list[str]

    def __bool__(self) -> bool:
        return bool(self.words or self.special_tokens or self.added_tokens)

    def starting_point(self, old: Tokenizer) -> Tokenizer:
        """Return `old` with the added tokens. They come before learning, since they change how text is split."""
        if not self.added_tokens:
            return old
        backend = old.vocabulary.with_added_tokens(self.added_tokens, special=False)
        return Tokenizer(backend, old.config, old.name, old.training)

    def added_to(self, extended: Tokenizer, old: Tokenizer, corpus: SplitCorpus | None) -> Tokenizer:
        """Add the words, then the special tokens. `extended` is the starting point, with what it has learned."""
        backend = extended.backend
        warnings: list[str] = []
        if self.words:
            backend, warnings = extended.vocabulary.with_words(self.words)
        _check_special_tokens(backend, self.special_tokens)
        backend = vocabulary_of(backend).with_added_tokens(self.special_tokens, special=True)

        record = extended.training.copy()
        new = Tokenizer(backend, extended.config, extended.name, record, id_map_file(old.backend, backend))
        pattern = patterns.name_of(new.pattern) or new.pattern
        record["settings"] = record["settings"] | {"vocab_size": new.vocab_size, "pattern": pattern}
        record["warnings"] = [*record["warnings"], *warnings]
        if corpus:
            _update_effect(record, old, new, corpus)
        progress.warn(*warnings)
        return new


def read_additions(old: Tokenizer, options: ExtensionOptions, words: Sequence[str] = ()) -> Additions:
    """Read and check what is to be added, before any learning starts. `words` stands in for a file of them."""
    lines = words if options.words is None else _read_lines(options.words)
    distinct_words = dict.fromkeys(line.strip() for line in lines if line.strip())
    additions = Additions(list(distinct_words), list(options.special or ()), list(options.added_token or ()))
    if options.words and not additions.words:
        raise OptionError("words", f"names {options.words}, which holds no words. Write one per line.")
    if not (options.add or additions):
        raise OptionError("add", f"is needed, or else {opt('words')}, {opt('special')} or {opt('added_token')}.")
    for word in additions.words:
        if len(utf8(word, "A word").decode()) > _LONGEST_WORD or "\n" in word:
            raise OptionError("words", f"takes one per line, of up to {_LONGEST_WORD} characters: not {excerpt(word)}.")
    _check_special_tokens(old.backend, additions.special_tokens)
    taken = {*old.backend.vocab, *additions.special_tokens}
    check_added_tokens(additions.added_tokens, taken, is_byte_level=old.backend.is_byte_level)
    if not old.backend.is_byte_level:
        _check_not_text("special", additions.special_tokens)
        _check_not_text("added_token", additions.added_tokens)
    return additions


def _update_effect(record: TrainingRecord, old: Tokenizer, new: Tokenizer, corpus: SplitCorpus) -> None:
    """Measure the effect with the additions: on the split that learning measured, or else on the whole corpus."""
    has_learned = "train" in record
    if has_learned and "effect" not in record:
        return  # the corpus was a stream, and learning has used it up
    split = record["effect"]["on"] if has_learned else "all"
    evaluator = Evaluator(corpus)
    before, after = evaluator.measure([(old, split), (new, split)], keep=False)
    evaluator.require_text(after)
    record["effect"] = effect_between(old, new, before, after)
    if not has_learned:
        record["skipped"] = asdict(after.skipped)
        after.skipped.announce()


@blamed_on("words")
@explain_os_errors()
def _read_lines(path: str) -> list[str]:
    try:
        return permitted(path).read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise TokError(f"The list of words {path} is not UTF-8 (byte {error.start}).") from None


def _check_special_tokens(backend: Backend, names: list[str]) -> None:
    for name in names:
        data = utf8(name, "A special token")
        is_token = name in backend.vocab or (len(data) > 1 and bytes_to_token(data) in backend.vocab)
        if not data or is_token or names.count(name) > 1:
            raise OptionError("special", f"{name!r} is empty, given twice or a token already. Choose another name.")


def _check_not_text(option: str, names: list[str]) -> None:
    """Refuse the names that a model over characters would take for a character or a byte."""
    for name in names:
        if len(name) == 1 or name in READ_AS_BYTES:
            raise OptionError(option, f"{name!r} would also stand for ordinary text. Choose a name such as <|name|>.")
