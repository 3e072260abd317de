"""The result of `tok diff`, and the search for a text that tells two tokenizers apart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from tok.analysis.compare.pretoken_gaps import PretokenGap
from tok.analysis.diff.differences import FileDifference, Pair, file_differences, texts_around
from tok.base.displayed import Displayed
from tok.base.errors import listed
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.comparison.encoders import differing_texts, ids_or_none, shortest_example
from tok.tokenizer.comparison.texts import trial_texts


@dataclass
class Difference:
    part: str  # vocabulary, merges, specials, pattern, normalizer, template or settings
    message: str
    subject: str = ""  # what is compared, where each tokenizer has a value of its own
    values: list[str] = field(default_factory=list)  # those two values

    @classmethod
    def of(cls, difference: FileDifference) -> "Difference":
        return cls(difference.part, difference.message, difference.subject, list(difference.values))

    @property
    def label(self) -> str:
        """The part as it is printed."""
        return "special tokens" if self.part == "specials" else self.part


@dataclass
class Example:
    text: str
    ids: list[list[int] | None]  # with each tokenizer; None where it cannot encode the text
    allow_special: bool

    def lines(self, tokenizers: Sequence[str]) -> list[str]:
        return [f"{name}: {'refused' if own is None else own}" for name, own in zip(tokenizers, self.ids, strict=True)]


@dataclass(repr=False)
class Diff(Displayed):
    """What differs between two tokenizers. The fields are the keys of `tok diff --json`."""

    tokenizers: list[str]
    same_ids: bool
    verdict: str
    differences: list[Difference]
    remarks: list[Difference]  # differences in the files that changed no id in any text tried
    example: Example | None
    tokens: tuple[int, int] | None = None  # of the corpus
    pieces: list[PretokenGap] = field(default_factory=list)

    def lines(self) -> list[str]:
        remarks = [f"{each.label} (no effect found): {each.message}" for each in self.remarks]
        return [*(f"{each.label}: {each.message}" for each in self.differences), *remarks]


def compared(pair: Pair, corpus_texts: Sequence[str] = (), *, differ_on_corpus: bool = False) -> Diff:
    """Compare two tokenizers' files, and look for a text that they encode differently."""
    found = file_differences(pair)
    backends = [tokenizer.backend for tokenizer in pair]
    probe_texts = (text for difference in found for probe in difference.probes for text in texts_around(probe))
    usual = (text for backend in backends for text in trial_texts(backend))
    example = _find_example(backends, probe_texts) or _find_example(backends, [*usual, *corpus_texts])
    if found and not example:
        example = _find_example(
            backends, (text for token in backends[0].token_bytes for text in texts_around(token)[:1])
        )
    ids_differ = bool(example) or differ_on_corpus
    differences = [Difference.of(each) for each in found if ids_differ or each.is_certain]
    remarks = [Difference.of(each) for each in found if not (ids_differ or each.is_certain)]
    names = [tokenizer.name for tokenizer in pair]
    parts = list(dict.fromkeys(each.label for each in differences))
    verdict = _verdict(" and ".join(names), parts, ids_differ=ids_differ, has_remarks=bool(remarks))
    return Diff(names, not (ids_differ or parts), verdict, differences, remarks, example)


def _verdict(both: str, parts: list[str], *, ids_differ: bool, has_remarks: bool) -> str:
    if ids_differ and parts:
        return f"{both} give different ids. They differ in: {listed(parts)}."
    if ids_differ:
        return f"{both} give different ids."
    if parts:
        return f"{both} differ in: {listed(parts)}. That can change ids, though no plain text that was tried shows it."
    if has_remarks:
        return f"{both} give the same ids on every text tried."
    return f"{both} give the same ids."


def _find_example(backends: list[Backend], texts: Iterable[str]) -> Example | None:
    """Return a short text that the two encode differently, preferring one that needs no special tokens."""
    tried = list(dict.fromkeys(texts))
    encoders = [backend.encode for backend in backends]
    for allow_special in (False, True):
        text = shortest_example(tried, partial(differing_texts, encoders, allow_special=allow_special))
        if text is not None:
            ids = [ids_or_none(encode, [text], allow_special=allow_special)[0] for encode in encoders]
            return Example(text, ids, allow_special)
    return None
