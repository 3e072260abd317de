"""A GGUF file as a tokenizer. Tok reads it from any model's file, and writes one with only a vocabulary."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from tok.base.errors import TokError, listed
from tok.base.messages import opt
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison.texts import around_added_tokens
from tok.tokenizer.config import Config
from tok.tokenizer.fast.support import capabilities_of
from tok.tokenizer.io import gguf_metadata
from tok.tokenizer.io.folder import Folder, MainFile
from tok.tokenizer.io.formats import sentencepiece_model
from tok.tokenizer.io.formats.file_kind import FileKind, Inexact, Written, conversion_changes
from tok.tokenizer.io.formats.gguf import added_tokens, character_bpe, pretokenizers, settings, vocabularies
from tok.tokenizer.io.formats.gguf.pretokenizers import KnownPreTokenizer
from tok.tokenizer.io.formats.gguf.vocabularies import PREFIX, GgufVocabulary
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import NEVER_IN_UTF8
from tok.tokenizer.tokenizer_json.from_sentencepiece import CONTROL, NORMAL, UNUSED, USER_DEFINED, ScoredPieces
from tok.tokenizer.wrapping import Wrapping

# These match in file names: a file with no vocabulary, and the mark of a quantisation or of a first part.
_NO_VOCABULARY = re.compile(r"mmproj|imatrix[^-]*$|-(?!00001)\d{5}-of-\d{5}\.gguf$|^\.")
_VARIANT = re.compile(r"[-._](ud-)?([it]?q\d|b?fp?\d\d|mxfp\d)\w*|-00001-of-\d{5}")
_ONLY_BPE = (
    "Tok writes GGUF for a BPE, and it is a {}. llama.cpp's Unigram cannot fall back on bytes, and its WordPiece has "
    "its own way to split text."
)


class Gguf(FileKind):
    description = "a GGUF file"
    main_files = ("tokenizer.gguf",)
    target = "gguf"
    takes_hints = True

    def main_file(self, folder: Folder) -> str | None:
        return super().main_file(folder) or next(iter(_models_in(folder)), None)

    def recognises(self, file: MainFile) -> bool:
        return file.data.startswith(gguf_metadata.MAGIC)

    def read(self, file: MainFile, hints: RankFileOptions) -> Backend:
        if hints.preset or hints.special:
            raise TokError(f"A GGUF file takes no {opt('preset')} or {opt('special')}, only a {opt('pattern')}.")
        was_picked_from_folder = file.folder.has_side_files and file.name not in self.main_files
        if was_picked_from_folder:
            _check_one_model(file.folder)
        vocabulary = GgufVocabulary(file.gguf)
        backend = vocabulary.backend(hints.pattern)
        if isinstance(backend, TokenizersBackend):
            return settings.wrapping_of(vocabulary).applied_to(backend)
        return backend

    def config(self, file: MainFile, hints: RankFileOptions, backend: Backend) -> Config:
        return settings.read(GgufVocabulary(file.gguf), backend)

    def write(self, tokenizer: Tokenizer, backend: TokenizersBackend) -> Written:
        if backend.model_type != "BPE":
            raise Inexact(_ONLY_BPE.format(backend.kind))
        if not backend.is_byte_level:
            pieces, reasons = sentencepiece_model.nearest_pieces(backend)
            return self._write_character_bpe(tokenizer, pieces, reasons)
        matching = pretokenizers.matching(backend)
        chosen = matching[0] if matching else pretokenizers.nearest(backend)
        data, changed_settings = _file(tokenizer, _byte_level_vocabulary(backend, chosen.name))

        reloaded = GgufVocabulary(gguf_metadata.parse(io.BytesIO(data))).byte_level_backend()
        reasons = list(_known_changes(backend, chosen, splits_alike=bool(matching)))
        encoder = added_tokens.encoder(reloaded)
        changes = conversion_changes(backend, encoder, reasons, extra_texts=_texts_for_rare_tokens(backend, chosen))
        return Written({self.main_files[0]: data}, changes + changed_settings)

    def write_from_pieces(self, tokenizer: Tokenizer, backend: SentencePieceBackend) -> Written:
        pieces = backend.pieces
        if not pieces.is_bpe:
            raise Inexact(_ONLY_BPE.format("Unigram"))
        return self._write_character_bpe(tokenizer, pieces, [])

    def _write_character_bpe(self, tokenizer: Tokenizer, pieces: ScoredPieces, reasons: list[str]) -> Written:
        data, changed_settings = _file(tokenizer, character_bpe.vocabulary(pieces))
        changes = character_bpe.changes(tokenizer.backend, pieces, reasons)
        return Written({self.main_files[0]: data}, changes + changed_settings)


def _file(tokenizer: Tokenizer, vocabulary: dict[str, Any]) -> tuple[bytes, list[str]]:
    """Return a file with this vocabulary and the tokenizer's settings, and how llama.cpp would change the settings."""
    backend = tokenizer.backend
    wrapping = Wrapping.of(backend, tokenizer.config)
    config = settings.with_required_roles(tokenizer, wrapping)
    metadata = {
        "general.architecture": "llama",  # llama.cpp needs one, even with no tensors.
        **{PREFIX + key: value for key, value in vocabulary.items()},
        **settings.to_metadata(backend, config, wrapping),
    }
    return gguf_metadata.to_file(metadata), settings.changes(backend, config, wrapping)


def gguf_files_with_vocabulary(names: Iterable[str]) -> list[str]:
    """Pick, from the names of a model's files, the GGUF files that should hold its tokenizer."""
    return sorted(name for name in names if name.lower().endswith(".gguf") and not _NO_VOCABULARY.search(name))


def _models_in(folder: Folder) -> list[str]:
    return gguf_files_with_vocabulary(path.name for path in folder.path.iterdir())


def _check_one_model(folder: Folder) -> None:
    names = _models_in(folder)
    models = {_VARIANT.sub("", name.lower()) for name in names}
    if len(models) > 1:
        raise TokError(f"It holds the GGUF files of several models: {listed(names, 4)}. Give the path of one.")


def _byte_level_vocabulary(backend: TokenizersBackend, pretokenizer: str) -> dict[str, Any]:
    tokens = backend.token_strings
    types = dict.fromkeys(backend.added_tokens, USER_DEFINED) | dict.fromkeys(backend.special_tokens, CONTROL)
    # tokenizers ranks a repeated merge by its last place, so that is the one to keep.
    last_to_first = dict.fromkeys(" ".join(pair) for pair in reversed(specs.merge_pairs(backend.spec)))
    vocabulary: dict[str, Any] = {
        "model": vocabularies.BYTE_LEVEL,
        "pre": pretokenizer,
        "tokens": [token or vocabularies.filler_token(token_id) for token_id, token in enumerate(tokens)],
        "token_type": [types.get(token, NORMAL) if token else UNUSED for token in tokens],
        "merges": list(reversed(last_to_first)),
    }
    if backend.normalizers == ["NFC"]:
        vocabulary["normalizer.nfc"] = True  # Only recent builds of llama.cpp read this.
    return vocabulary


def _known_changes(backend: TokenizersBackend, chosen: KnownPreTokenizer, *, splits_alike: bool) -> Iterator[str]:
    """Yield the reasons why llama.cpp would give other ids, as far as they are known before any text is tried."""
    if backend.normalizers:
        yield f"it normalises text ({listed(backend.normalizers)}), and llama.cpp may not."
    if reason := capabilities_of(backend).why_not_mergeable:
        yield reason
    if lost := _lost_bytes(backend):
        yield f"it has no token for the byte 0x{lost[0]:02X}. Both drop it, but only tokenizers merges across the gap."
    if not splits_alike:
        yield (
            "the file can only name one of llama.cpp's pre-tokenizers, and none that Tok knows splits as it does. "
            f"The nearest is {chosen.name}. Train with the pattern gpt2, llama3, qwen2 or qwen35."
        )
    for token in backend.spec["added_tokens"]:
        if flags := [flag for flag in ("single_word", "lstrip", "rstrip") if token.get(flag)]:
            yield f"the file cannot say that {token['content']!r} has {listed(flags)} set."
    if chosen.flaw:
        exact = "The patterns gpt2, llama3, qwen2 and qwen35 are exact."
        yield f"its pre-tokenizer is {chosen.name}. {chosen.caveat} {exact}"


def _texts_for_rare_tokens(backend: TokenizersBackend, chosen: KnownPreTokenizer) -> Iterator[str]:
    """Yield texts for the few tokens on which llama.cpp may differ, and which the usual trial texts would miss."""
    if chosen.ignore_merges != backend.bpe.ignore_merges:  # These tokens depend on looking up a whole pre-token.
        for token_id in (*backend.bpe.irregular, *backend.bpe.unreachable()):
            yield backend.token_bytes[token_id].decode(errors="ignore")
    for token in backend.token_bytes:
        text = token.decode(errors="replace")
        if re.match(r"\s*[\r\n]", text):  # Patterns differ on line ends at the end of a text.
            yield text
    matched = added_tokens.matched_tokens(
        backend.vocab, backend.added_tokens, backend.special_tokens, allow_special=True
    )
    yield from around_added_tokens(matched)
    for character in bytes(_lost_bytes(backend)).decode("ascii", "ignore"):
        for sign in ".-= ":  # A merge could reach across the lost byte.
            yield f"{sign}{character}{sign * 2}"


def _lost_bytes(backend: TokenizersBackend) -> list[int]:
    """Return the bytes that a text can hold, and that have no token."""
    return [byte for byte in backend.missing_bytes if byte not in NEVER_IN_UTF8]
