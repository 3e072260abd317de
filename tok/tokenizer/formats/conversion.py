"""A tokenizer as the files of another library. A conversion is exact, and shown to be, or it is refused."""

from collections.abc import Mapping

from tok.base.errors import OptionError, TokError, listed
from tok.tokenizer import folders
from tok.tokenizer.families import rewriting
from tok.tokenizer.families.sentencepiece_family import SentencePieceFamily
from tok.tokenizer.formats import KINDS, sentencepiece_model
from tok.tokenizer.formats.file_kind import Inexact
from tok.tokenizer.tokenizer import Tokenizer

TARGETS = {kind.target: kind for kind in KINDS if kind.target}


def converted(tokenizer: Tokenizer, to: str | None) -> dict[str, bytes]:
    """The files, by name. With no target: a transformers folder where there can be one, else the tokenizer's own."""
    if to not in (None, *TARGETS):
        raise OptionError("to", f"is one of {listed(TARGETS)}, not {to!r}.")
    kind, why_not = TARGETS[to or "hf"], tokenizer.family.why_no_json
    if to is None and why_not:
        return tokenizer.files()
    try:
        if isinstance(tokenizer.family, SentencePieceFamily):
            family = sentencepiece_model.as_json(tokenizer.family)
            tokenizer = Tokenizer(family, tokenizer.config, tokenizer.name, tokenizer.training)
        elif why_not:
            raise Inexact(f"{why_not} Without --to, Tok saves it as it is.")
        files = kind.write(tokenizer, tokenizer.as_json("be converted"))
    except Inexact as reason:
        raise TokError(f"{tokenizer.name} cannot become {kind.description} with the same ids: {reason}") from None
    return folders.with_record(files | tokenizer.extra_files, tokenizer.record())


def renamed(tokenizer: Tokenizer, names: Mapping[str, str]) -> Tokenizer:
    family = rewriting.renamed(tokenizer.as_json("have its tokens renamed"), names)
    record = tokenizer.training | {"renamed": dict(names)}
    return Tokenizer(family, tokenizer.config.renamed(names), tokenizer.name, record, tokenizer.extra_files)
