"""A GGUF file as a tokenizer: read from any model, and written with a vocabulary alone."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from tok.base.errors import TokError, listed
from tok.base.messages import opt
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison.texts import around_added_tokens
from tok.tokenizer.config import Config
from tok.tokenizer.fast.support import capabilities_of
from tok.tokenizer.io import gguf_metadata as metadata
from tok.tokenizer.io.folder import Folder, MainFile
from tok.tokenizer.io.formats import exactness
from tok.tokenizer.io.formats.file_kind import FileKind, Inexact, Written
from tok.tokenizer.io.formats.gguf import added_tokens, pretokenizers, settings, vocabularies
from tok.tokenizer.io.formats.gguf.vocabularies import PREFIX, Vocabulary
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import NEVER_IN_UTF8
from tok.tokenizer.tokenizer_json.from_sentencepiece import CONTROL, NORMAL, UNUSED, USER_DEFINED
from tok.tokenizer.wrapping import Wrapping

_NO_VOCABULARY = re.compile(r"mmproj|imatrix[^-]*$|-(?!00001)\d{5}-of-\d{5}\.gguf$|^\.")
_VARIANT = re.compile(r"[-._](ud-)?([it]?q\d|b?fp?\d\d|mxfp\d)\w*|-00001-of-\d{5}")  # a quantisation, or a first part


class Gguf(FileKind):
    description = "a GGUF file"
    main_files = ("tokenizer.gguf",)
    target = "gguf"
    takes_hints = True

    def main_file(self, folder: Folder) -> str | None:
        return super().main_file(folder) or next(iter(_models_in(folder)), None)

    def recognises(self, file: MainFile) -> bool:
        return file.data.startswith(metadata.MAGIC)

    def read(self, file: MainFile, hints: RankFileOptions) -> Backend:
        if hints.preset or hints.special:
            raise TokError(f"A GGUF file takes no {opt('preset')} or {opt('special')}, only a {opt('pattern')}.")
        was_picked = file.folder.has_side_files and file.name not in self.main_files  # by Tok, from a folder
        if was_picked and len({_VARIANT.sub("", name.lower()) for name in _models_in(file.folder)}) > 1:
            names = listed(_models_in(file.folder), 4)
            raise TokError(f"It holds the GGUF files of several models: {names}. Give the path of one.")
        found = Vocabulary(file.gguf)
        backend = found.backend(hints.pattern)
        return settings.wrapping_of(found).applied_to(backend) if isinstance(backend, TokenizersBackend) else backend

    def config(self, file: MainFile, hints: RankFileOptions, backend: Backend) -> Config:
        return settings.read(Vocabulary(file.gguf), backend)

    def write(self, tokenizer: Tokenizer, backend: TokenizersBackend) -> Written:
        if not backend.is_byte_level:
            raise Inexact(f"Tok writes GGUF for a byte-level BPE, and it is a {backend.kind}.")
        wrapping = Wrapping.of(backend, tokenizer.config)
        config = settings.with_required_roles(tokenizer, wrapping)
        alike = pretokenizers.alike(backend)
        known = alike[0] if alike else pretokenizers.nearest(backend)
        data = metadata.packed(_described(backend, known.name) | settings.described(backend, config, wrapping))
        reloaded = Vocabulary(metadata.parse(io.BytesIO(data))).backend()
        assert isinstance(reloaded, TokenizersBackend)
        reasons = list(_known_changes(backend, known, splits_alike=bool(alike)))
        changes = exactness.changes(backend, added_tokens.encoder(reloaded), reasons, extra=_rare_texts(backend, known))
        return Written({self.main_files[0]: data}, changes + settings.changes(backend, config, wrapping))


def with_vocabulary(names: Iterable[str]) -> list[str]:
    """Of the names of a model's files, those of the GGUF files that should hold its tokenizer."""
    return sorted(name for name in names if name.lower().endswith(".gguf") and not _NO_VOCABULARY.search(name))


def _models_in(folder: Folder) -> list[str]:
    return with_vocabulary(path.name for path in folder.path.iterdir())


def _described(backend: TokenizersBackend, pretokenizer: str) -> dict[str, Any]:
    spellings = backend.token_strings
    types = dict.fromkeys(backend.added_tokens, USER_DEFINED) | dict.fromkeys(backend.special_tokens, CONTROL)
    ranked_last = dict.fromkeys(
        map(" ".join, reversed(specs.merge_pairs(backend.spec)))
    )  # as tokenizers ranks a repeat
    described: dict[str, Any] = {
        "model": vocabularies.BYTE_LEVEL,
        "pre": pretokenizer,
        "tokens": [spelling or vocabularies.filler(i) for i, spelling in enumerate(spellings)],
        "token_type": [types.get(spelling, NORMAL) if spelling else UNUSED for spelling in spellings],
        "merges": list(reversed(ranked_last)),
    }
    if backend.normalizers == ["NFC"]:  # only recent builds of llama.cpp read this
        described["normalizer.nfc"] = True
    return {
        "general.architecture": "llama",  # llama.cpp wants one, even with no tensors
        **{PREFIX + key: value for key, value in described.items()},
    }


def _known_changes(
    backend: TokenizersBackend, known: pretokenizers.KnownPreTokenizer, *, splits_alike: bool
) -> Iterator[str]:
    """Why llama.cpp would give other ids, as far as that is known before any text is tried."""
    if backend.normalizers:
        yield f"it normalises text ({listed(backend.normalizers)}), and llama.cpp may not."
    if reason := capabilities_of(backend).why_not_mergeable:
        yield reason
    if lost := _lost_bytes(backend):
        yield f"it has no token for the byte 0x{lost[0]:02X}. Both drop it, but only tokenizers merges across the gap."
    if not splits_alike:
        yield (
            "the file can only name one of llama.cpp's pre-tokenizers, and none that Tok knows splits as it does. "
            f"The nearest is {known.name}. Train with the pattern gpt2, llama3 or qwen2."
        )
    for token in backend.spec["added_tokens"]:
        if flags := [flag for flag in ("single_word", "lstrip", "rstrip") if token.get(flag)]:
            yield f"the file cannot say that {token['content']!r} has {listed(flags)} set."
    if known.flaw:
        yield f"its pre-tokenizer is {known.name}. {known.caveat} The patterns gpt2, llama3 and qwen2 are exact."


def _rare_texts(backend: TokenizersBackend, known: pretokenizers.KnownPreTokenizer) -> Iterator[str]:
    """Texts for the few tokens that hang on a whole-piece lookup, on how a text ends, on names or on a lost byte."""
    if known.ignore_merges != backend.bpe.ignore_merges:
        for token_id in (*backend.bpe.irregular, *backend.bpe.unreachable()):
            yield backend.token_bytes[token_id].decode(errors="ignore")
    for token in backend.token_bytes:
        if re.match(r"\s*[\r\n]", text := token.decode(errors="replace")):
            yield text
    yield from around_added_tokens(added_tokens.matched(backend, allow_special=True))
    for character in bytes(_lost_bytes(backend)).decode("ascii", "ignore"):
        yield from (f"{sign}{character}{sign * 2}" for sign in ".-= ")


def _lost_bytes(backend: TokenizersBackend) -> list[int]:
    """The bytes that a text can hold, and that have no token."""
    return [byte for byte in backend.missing_bytes if byte not in NEVER_IN_UTF8]
