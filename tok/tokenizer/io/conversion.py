"""Converting a tokenizer to the files of another library. By default, a conversion that changes ids is refused."""

from collections.abc import Mapping
from dataclasses import replace

from tok.base import progress
from tok.base.errors import OptionError, TokError, listed
from tok.base.messages import Wording, opt, quoted
from tok.options.tokenizer_files import ConversionOptions
from tok.tokenizer import saving
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.io.formats import KINDS, sentencepiece_model
from tok.tokenizer.io.formats.file_kind import FileKind, Inexact, Written
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.vocabulary.editable import Edit

TARGETS = {kind.target: kind for kind in KINDS if kind.target}


def with_options(tokenizer: Tokenizer, options: ConversionOptions) -> tuple[Tokenizer, dict[str, bytes]]:
    """Apply the new names and the EOS token that the options give. Return that tokenizer and its converted files."""
    if options.rename:
        tokenizer = _renamed(tokenizer, options.rename)
    if options.eos_token is not None:
        tokenizer = _with_eos_token(tokenizer, options.eos_token)
    return tokenizer, converted(tokenizer, options.to, allow_changes=options.allow_changes)


def converted(tokenizer: Tokenizer, to: str | None, *, allow_changes: bool = False) -> dict[str, bytes]:
    """Return the files by name. With no target, they are a transformers folder if possible, else its own files."""
    if to not in (None, *TARGETS):
        raise OptionError("to", f"is one of {listed(TARGETS)}, not {to!r}.")
    if to is None and tokenizer.backend.why_no_json:
        return tokenizer.files()
    kind = TARGETS[to or "hf"]
    refusal = f"{tokenizer.name} cannot become {kind.description} with the same ids"
    try:
        files, reasons = _write(tokenizer, kind)
    except Inexact as reason:
        raise TokError(f"{refusal}: {quoted(reason)}") from None
    if reasons and not allow_changes:
        why = Wording(" Also, ".join(quoted(reason) for reason in reasons))
        raise TokError(f"{refusal}: {quoted(why)} To write it all the same, give {opt('allow_changes', True)}.")
    changes = [f"As {kind.description}, {tokenizer.name} gives some text other ids: {reason}" for reason in reasons]
    record = tokenizer.record()
    if changes:
        record["warnings"] = [*record.get("warnings", []), *changes]
        progress.warn(*changes)
    return saving.with_record(files | tokenizer.extra_files, record)


def why_not_exact(tokenizer: Tokenizer, to: str) -> str | None:
    """Convert a tokenizer and compare the ids. Return why the conversion would be refused, or None if it is exact."""
    try:
        _, reasons = _write(tokenizer, TARGETS[to])
    except TokError as error:
        return error.message
    return reasons[0] if reasons else None


def _write(tokenizer: Tokenizer, kind: FileKind) -> Written:
    """Convert by way of a `tokenizer.json`, unless the kind can take a SentencePiece model as it is."""
    backend = tokenizer.backend
    earlier_changes: list[str] = []
    if isinstance(backend, SentencePieceBackend):
        if written := kind.write_from_pieces(tokenizer, backend):
            return written
        backend, earlier_changes = sentencepiece_model.to_tokenizer_json(backend, tokenizer.config)
        tokenizer = Tokenizer(backend, tokenizer.config, tokenizer.name, tokenizer.training)
    elif backend.why_no_json or not isinstance(backend, TokenizersBackend):
        raise Inexact(f"{backend.why_no_json} Without {opt('to')}, Tok saves it as it is.")
    files, changes = kind.write(tokenizer, backend)
    return Written(files, earlier_changes + changes)


def _with_eos_token(tokenizer: Tokenizer, token: str) -> Tokenizer:
    if token not in tokenizer.backend.special_tokens:
        choices = listed(tokenizer.backend.special_tokens, 8) or "it has none"
        raise OptionError("eos_token", f"is one of the special tokens of {tokenizer.name} ({choices}), not {token!r}.")
    guessed = tuple(role for role in tokenizer.config.guessed_roles if role != "eos_token")
    config = replace(tokenizer.config, eos_token=token, guessed_roles=guessed)
    return Tokenizer(tokenizer.backend, config, tokenizer.name, tokenizer.training, tokenizer.extra_files)


def _renamed(tokenizer: Tokenizer, names: Mapping[str, str]) -> Tokenizer:
    tokenizer.require(Edit.RENAME)
    backend = tokenizer.vocabulary.renamed(names)
    record = tokenizer.training | {"renamed": dict(names)}
    return Tokenizer(backend, tokenizer.config.renamed(names), tokenizer.name, record, tokenizer.extra_files)
