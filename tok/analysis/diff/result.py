"""What `tok.diff` returns, and the search for a text that tells two tokenizers apart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tok.analysis.compare.pretoken_gaps import PieceGap
from tok.analysis.diff.differences import Lead, Pair, leads, texts_around
from tok.base.errors import TokError, listed
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.comparison.encoders import proof_texts, shortest
from tok.tokenizer.tokenizer_json.engine import Ids


@dataclass
class Difference:
    part: str  # vocabulary, merges, specials, pattern, normalizer, template or settings
    message: str
    subject: str = ""  # where each tokenizer has a value of its own: what is compared,
    values: list[str] = field(default_factory=list)  # and those values

    @classmethod
    def of(cls, lead: Lead) -> "Difference":
        return cls(lead.part, lead.message, lead.subject, list(lead.values))


@dataclass
class Example:
    text: str
    ids: list[list[int] | None]  # with each tokenizer; None where it cannot encode the text
    allow_special: bool

    def lines(self, tokenizers: Sequence[str]) -> list[str]:
        return [f"{name}: {'refused' if own is None else own}" for name, own in zip(tokenizers, self.ids, strict=True)]


@dataclass
class Diff:
    """Its fields are the keys of `tok diff --json`."""

    tokenizers: list[str]
    same_ids: bool
    verdict: str
    differences: list[Difference]
    remarks: list[Difference]  # differences in the files that changed no id in any text tried
    example: Example | None
    tokens: tuple[int, int] | None = None  # of the corpus
    pieces: list[PieceGap] = field(default_factory=list)

    def lines(self) -> list[str]:
        remarks = [f"{each.part} (no effect found): {each.message}" for each in self.remarks]
        return [*(f"{each.part}: {each.message}" for each in self.differences), *remarks]


def compared(pair: Pair, corpus_texts: Sequence[str] = (), *, differ_on_corpus: bool = False) -> Diff:
    found, families = leads(pair), [tokenizer.backend for tokenizer in pair]
    aimed = (text for lead in found for probe in lead.probes for text in texts_around(probe))
    usual = (text for backend in families for text in proof_texts(backend))
    example = _example(families, aimed) or _example(families, [*usual, *corpus_texts])
    if found and not example:
        example = _example(families, (text for token in families[0].token_bytes for text in texts_around(token)[:1]))
    is_shown = bool(example) or differ_on_corpus
    differences = [Difference.of(lead) for lead in found if is_shown or lead.is_certain]
    remarks = [Difference.of(lead) for lead in found if not (is_shown or lead.is_certain)]
    names, parts = [tokenizer.name for tokenizer in pair], list(dict.fromkeys(each.part for each in differences))
    both = " and ".join(names)
    if is_shown:
        verdict = f"{both} give different ids." + (f" They differ in: {listed(parts)}." if parts else "")
    elif parts:
        verdict = (
            f"{both} differ in: {listed(parts)}. That can change ids, though no plain text that was tried shows it."
        )
    else:
        verdict = f"{both} give the same ids{' on every text tried' if remarks else ''}."
    return Diff(names, not (is_shown or parts), verdict, differences, remarks, example)


def _example(families: list[Backend], texts: Iterable[str]) -> Example | None:
    tried = list(dict.fromkeys(texts))
    for allow_special in (False, True):
        text = shortest(tried, partial(_differing, families, allow_special=allow_special))
        if text is not None:
            ids = [_encoded(backend, [text], allow_special)[0] for backend in families]
            return Example(text, [None if own is None else own.tolist() for own in ids], allow_special)
    return None


def _differing(families: list[Backend], texts: list[str], allow_special: bool) -> list[str]:
    rows = zip(texts, *(_encoded(backend, texts, allow_special) for backend in families), strict=True)
    return [text for text, one, other in rows if not np.array_equal(one, other)]


def _encoded(backend: Backend, texts: list[str], allow_special: bool) -> Sequence[Ids | None]:
    try:
        return backend.encode(texts, allow_special=allow_special)
    except TokError:  # one with no unknown token refuses what it cannot spell
        return [_encoded(backend, [text], allow_special)[0] for text in texts] if texts[1:] else [None]
