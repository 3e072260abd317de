"""SentencePiece's own model file."""

from dataclasses import replace
from typing import Any

from tok.base.errors import TokError
from tok.base.messages import Wording, opt
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend, model_proto
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison.encoders import changed_ids
from tok.tokenizer.config import Config
from tok.tokenizer.io.folder import MainFile
from tok.tokenizer.io.formats.file_kind import FileKind, Inexact, Written, conversion_changes
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json.from_sentencepiece import BYTE, CONTROL, UNKNOWN, ScoredPieces, spec_from_pieces
from tok.tokenizer.tokenizer_json.to_sentencepiece import pieces_from_spec
from tok.tokenizer.wrapping import Wrapping


class SentencePieceModel(FileKind):
    description = "a SentencePiece model"
    main_files = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model")
    target = "sentencepiece"

    def recognises(self, file: MainFile) -> bool:
        return file.data.startswith(b"\n") and not file.json  # That byte is protobuf's tag for the first piece.

    def read(self, file: MainFile, hints: RankFileOptions) -> SentencePieceBackend:
        return open_model(file)

    def write(self, tokenizer: Tokenizer, backend: TokenizersBackend) -> Written:
        pieces, reasons = nearest_pieces(backend)
        wrapping = Wrapping.of(backend, tokenizer.config)
        config = replace(tokenizer.config, settings={**tokenizer.config.settings, **wrapping.flags})
        written = backend_of(pieces, config)
        changes = conversion_changes(backend, written.encode, reasons) + wrapping.changes_as_flags(backend, config)
        return Written(Tokenizer(written, config, tokenizer.name).files_without_record(), changes)

    def write_from_pieces(self, tokenizer: Tokenizer, backend: SentencePieceBackend) -> Written:
        return Written(tokenizer.files_without_record(), [])


def open_model(file: MainFile) -> SentencePieceBackend:
    try:
        return SentencePieceBackend(file.data)
    except (RuntimeError, OSError, ValueError):
        raise TokError(f"The content of {file.name} is not that of a tokenizer, or it is damaged.") from None


def nearest_pieces(backend: TokenizersBackend) -> tuple[ScoredPieces, list[str]]:
    """Return a `tokenizer.json` as pieces, with the known reasons why they would encode differently."""
    if backend.has_byte_level_step or backend.model_type not in ("BPE", "Unigram"):
        raise Inexact(
            f"it is a {backend.kind}, and SentencePiece holds only a BPE or a Unigram over characters. "
            f"Train with {opt('method', 'sentencepiece')}."
        )
    if backend.unknown_id is None:
        raise Inexact("it has no unknown token, which SentencePiece needs.")
    tokens = [token for token in backend.token_strings if token]
    if len(tokens) < backend.vocab_size:
        raise Inexact("some of its ids have no token, and SentencePiece numbers its pieces with no gaps.")
    reasons: list[str] = []
    if backend.pattern:
        problem = "it splits text by a pattern, for which the file has no place."
        reasons.append(Wording(f"{problem} Train with {opt('pattern', 'none')}."))
    if "NFC" in backend.normalizers:
        reasons.append("it normalises text to NFC, which Tok cannot write there.")
    return pieces_from_spec(backend.spec, tokens, backend.unknown_id), reasons


def backend_of(pieces: ScoredPieces, config: Config | None = None) -> SentencePieceBackend:
    try:
        return SentencePieceBackend(model_file_of(pieces, config))
    except RuntimeError as error:
        raise Inexact(f"SentencePiece cannot load its vocabulary: {error}") from None


def model_file_of(pieces: ScoredPieces, config: Config | None = None) -> bytes:
    """Return the content of a model file with these pieces, and the roles of `config`."""
    model = model_proto()
    for piece, score, piece_type in zip(pieces.pieces, pieces.scores, pieces.types, strict=True):
        model.pieces.add(piece=piece, score=score, type=piece_type)
    model.trainer_spec.model_type = model.trainer_spec.BPE if pieces.is_bpe else model.trainer_spec.UNIGRAM
    model.trainer_spec.byte_fallback = BYTE in pieces.types
    model.normalizer_spec.precompiled_charsmap = pieces.charsmap
    model.normalizer_spec.add_dummy_prefix = bool(pieces.add_dummy_prefix)
    model.normalizer_spec.remove_extra_whitespaces = bool(pieces.remove_extra_whitespaces)
    model.trainer_spec.vocab_size = len(pieces.pieces)
    if config:
        _set_roles(model.trainer_spec, pieces, config)
    return model.SerializeToString()


def _set_roles(trainer_spec: Any, pieces: ScoredPieces, config: Config) -> None:
    """Name the pieces that the library's `bos_id()` and the like return."""
    ids = pieces.of_type(UNKNOWN, CONTROL)
    unknown_token = pieces.pieces[pieces.types.index(UNKNOWN)]
    roles = {"unk": unknown_token, "bos": config.bos_token, "eos": config.eos_token, "pad": config.pad_token}
    for role, name in roles.items():
        setattr(trainer_spec, f"{role}_id", ids.get(name or "", -1))
        if name:
            setattr(trainer_spec, f"{role}_piece", name)


def to_tokenizer_json(backend: SentencePieceBackend, config: Config) -> tuple[TokenizersBackend, list[str]]:
    """Return the model as a `tokenizer.json`, with a sentence on how that changes its ids, if it does."""
    converted = TokenizersBackend.of(spec_from_pieces(backend.pieces))
    converted = Wrapping.of(backend, config).applied_to(converted)
    if example := changed_ids(backend, converted.encode):
        return converted, [f"SentencePiece and tokenizers encode differently. {example}"]
    return converted, []
