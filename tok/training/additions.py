"""Words and special tokens that are given, not learned."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from tok.analysis.measure.evaluator import Evaluator
from tok.base import progress
from tok.base.errors import OptionError, TokError, blamed_on, excerpt, explain_os_errors, utf8
from tok.base.messages import opt
from tok.base.paths import permitted
from tok.corpus.split_corpus import SplitCorpus
from tok.options.training import ExtensionOptions
from tok.pipeline.documents import Diagnostics
from tok.pretokens import patterns
from tok.tokenizer import record as records
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.saving import ID_MAP_FILE
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.vocabulary import vocabulary_of
from tok.training import driver
from tok.training.id_map import id_map

_LONGEST_WORD = 100


@dataclass(frozen=True)
class Additions:
    words: list[str]
    specials: list[str]

    def __bool__(self) -> bool:
        return bool(self.words or self.specials)

    def added_to(self, made: Tokenizer, old: Tokenizer, corpus: SplitCorpus | None) -> Tokenizer:
        """`made` is `old` with all that it has learned since."""
        backend, record = made.backend, made.training.copy()
        backend, warnings = made.vocabulary.with_words(self.words) if self.words else (backend, [])
        _check_specials(backend, self.specials)
        backend = vocabulary_of(backend).with_special_tokens(self.specials)
        files = {ID_MAP_FILE: id_map(old.backend, backend)}
        result = Tokenizer(backend, made.config, made.name, record, files)
        pattern = patterns.name_of(result.pattern) or result.pattern
        record["settings"] = record["settings"] | {"vocab_size": result.vocab_size, "pattern": pattern}
        record["warnings"] = [*record["warnings"], *warnings]
        is_unread = "train" not in record
        if corpus and (is_unread or "effect" in record):
            side = "all" if is_unread else record["effect"]["on"]
            evaluator = Evaluator(corpus)
            before, after = evaluator.measure([(old, side), (result, side)], keep=False)
            evaluator.require_text(after)
            record["effect"] = driver.effect(before, after)
            if is_unread:
                record["skipped"] = asdict(after.skipped)
                after.skipped.announce()
        progress.warn(*warnings)
        return result


def wanted(old: Tokenizer, options: ExtensionOptions, words: Sequence[str] = ()) -> Additions:
    """Checked before any learning starts."""
    lines = words if options.words is None else _lines(options.words)
    given = Additions(list(dict.fromkeys(filter(None, map(str.strip, lines)))), list(options.special or ()))
    if options.words and not given.words:
        raise OptionError("words", f"names {options.words}, which holds no words. Write one per line.")
    if not (options.add or given):
        raise OptionError("add", f"is needed, or else {opt('words')} or {opt('special')}.")
    for word in given.words:
        if len(utf8(word, "A word").decode()) > _LONGEST_WORD or "\n" in word:
            raise OptionError("words", f"takes one per line, of up to {_LONGEST_WORD} characters: not {excerpt(word)}.")
    _check_specials(old.backend, given.specials)
    return given


def unchanged(old: Tokenizer, settings: Mapping[str, Any]) -> Tokenizer:
    """An extension that has learned nothing, and so has seen only what `old` had."""
    record = records.after_cutting(old.training, old.name, old.vocab_size)
    record |= {"kind": "extended", "source_vocab_size": old.vocab_size, "settings": dict(settings), "warnings": []}
    return Tokenizer(old.backend, old.config, f"{old.name}-extended", record | {"skipped": asdict(Diagnostics())})


@blamed_on("words")
@explain_os_errors()
def _lines(path: str) -> list[str]:
    try:
        return permitted(path).read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise TokError(f"The list of words {path} is not UTF-8 (byte {error.start}).") from None


def _check_specials(backend: Backend, names: list[str]) -> None:
    for name in names:
        if not utf8(name, "A special token") or name in backend.vocab or names.count(name) > 1:
            raise OptionError("special", f"{name!r} is empty, given twice or a token already. Choose another name.")
