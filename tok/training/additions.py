"""Words and special tokens that are given, not learned.

A merge would fire inside longer words, and an added token would leave the space before it as a token of its own. So a
word is an entry that no merge builds, with and without its space, which is found only where it is a whole piece.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

from tok.analysis.measure.evaluator import Evaluator
from tok.base import progress
from tok.base.errors import OptionError, TokError, blamed_on, excerpt, explain_os_errors, listed, utf8
from tok.base.messages import opt
from tok.base.paths import permitted
from tok.base.units import counted
from tok.corpus.split_corpus import SplitCorpus
from tok.options.training import ExtensionOptions
from tok.pipeline.documents import Diagnostics
from tok.pretokens import patterns
from tok.tokenizer import record as records
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.saving import ID_MAP_FILE
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import rewriting
from tok.training import driver
from tok.training.id_map import id_map

_LONGEST_WORD = 100
_IN_A_WORD = r"[\p{L}\p{N}\p{M}]"


@dataclass(frozen=True)
class Additions:
    words: list[str]
    specials: list[str]

    def __bool__(self) -> bool:
        return bool(self.words or self.specials)

    def added_to(self, made: Tokenizer, old: Tokenizer, corpus: SplitCorpus | None) -> Tokenizer:
        """`made` is `old` with all that it has learned since."""
        backend, record = made.as_json("be extended"), made.training.copy()
        backend, warnings = _with_words(backend, self.words) if self.words else (backend, [])
        _check_specials(backend, self.specials)
        backend = rewriting.with_specials(backend, self.specials)
        files = {ID_MAP_FILE: id_map(old.as_json("be extended"), backend)}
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
    _check_specials(old.as_json("be extended"), given.specials)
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


def _check_specials(backend: TokenizersBackend, names: list[str]) -> None:
    for name in names:
        if not utf8(name, "A special token") or name in backend.vocab or names.count(name) > 1:
            raise OptionError("special", f"{name!r} is empty, given twice or a token already. Choose another name.")


def _with_words(backend: TokenizersBackend, words: list[str]) -> tuple[TokenizersBackend, list[str]]:
    warnings = []
    if backend.normalizers:  # the vocabulary holds text as the normalizer leaves it
        words = list(dict.fromkeys(b"".join(backend.splitter.pieces(word)).decode().strip() for word in words))
    words = [word for word in words if word not in backend.added]
    if backend.pattern and (cut := [word for word in words if not _stands_apart(backend, word)]):
        word = f"(?<!{_IN_A_WORD}){_any_of(sorted(cut))}(?!{_IN_A_WORD})"
        backend = rewriting.with_pattern(backend, rf" ?{word}| ?[^ \r\n\p{{L}}\p{{N}}](?={word})|{backend.pattern}")
        warnings.append(
            f"The split pattern would cut {listed(cut, 3)}, or join a bracket or an ending on, so it now names such "
            "words. Exports with it are slower, and llama.cpp does not know it."
        )
    if cut := [word for word in words if not _stands_apart(backend, word, bracketed=False)]:
        raise OptionError(
            "words", f"holds {listed(cut, 5)}, which this tokenizer's split pattern cuts. Leave them out."
        )
    if woken := backend.bpe.unreachable():
        warnings.append(
            f"Text can now encode to {counted(len(woken), 'old token')} that it never gave, such as id {woken[0]}."
        )
    return rewriting.with_whole_pieces(backend, (form for word in words for form in (word, f" {word}"))), warnings


def _stands_apart(backend: TokenizersBackend, word: str, *, bracketed: bool = True) -> bool:
    """Whether it is a piece of its own in running text."""
    trials = {f"a {word} a": f" {word}", f"a\n{word} a": word}
    if bracketed:
        trials |= {f"a({word})": word, f"a {word}'s": f" {word}"}
    return all(piece.encode() in backend.splitter.pieces(text) for text, piece in trials.items())


def _any_of(words: list[str]) -> str:
    """Of sorted words, longest first. As a tree, since a flat list would be tried word by word at every piece."""
    branches = [
        re.sub(r"([\\^$.|?*+()\[\]{}])", r"\\\1", first) + _any_of([word[1:] for word in rest])
        for first, rest in groupby(filter(None, words), key=lambda word: word[0])
    ]
    branches += [""] * ("" in words)
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"
