"""SentencePiece's own model file."""

from tok.base.errors import TokError
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend, model_proto
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison.encoders import changed_ids
from tok.tokenizer.config import Config
from tok.tokenizer.io.folder import MainFile
from tok.tokenizer.io.formats.file_kind import FileKind
from tok.tokenizer.tokenizer_json.from_sentencepiece import BYTE, ScoredPieces, spec_from_pieces
from tok.tokenizer.wrapping import Wrapping


class SentencePieceModel(FileKind):
    description = "a SentencePiece model"
    main_files = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model")

    def recognises(self, file: MainFile) -> bool:
        return file.data.startswith(b"\n") and not file.json  # That byte is protobuf's tag for the first piece.

    def read(self, file: MainFile, hints: RankFileOptions) -> SentencePieceBackend:
        return open_model(file)


def open_model(file: MainFile) -> SentencePieceBackend:
    try:
        return SentencePieceBackend(file.data)
    except (RuntimeError, OSError, ValueError):
        raise TokError(f"The content of {file.name} is not that of a tokenizer, or it is damaged.") from None


def pieces_of(backend: SentencePieceBackend) -> ScoredPieces:
    model = model_proto(backend.data)
    return ScoredPieces(
        [entry.piece for entry in model.pieces],
        [entry.score for entry in model.pieces],
        [entry.type for entry in model.pieces],
        is_bpe=model.trainer_spec.model_type == model.trainer_spec.BPE,
        add_dummy_prefix=model.normalizer_spec.add_dummy_prefix,
        remove_extra_whitespaces=model.normalizer_spec.remove_extra_whitespaces,
        charsmap=model.normalizer_spec.precompiled_charsmap,
    )


def model_file_of(pieces: ScoredPieces) -> bytes:
    """Return the content of a model file with these pieces. This is the reverse of `pieces_of`."""
    model = model_proto()
    for piece, score, piece_type in zip(pieces.pieces, pieces.scores, pieces.types, strict=True):
        model.pieces.add(piece=piece, score=score, type=piece_type)
    model.trainer_spec.model_type = model.trainer_spec.BPE if pieces.is_bpe else model.trainer_spec.UNIGRAM
    model.trainer_spec.byte_fallback = BYTE in pieces.types
    model.normalizer_spec.precompiled_charsmap = pieces.charsmap
    model.normalizer_spec.add_dummy_prefix = bool(pieces.add_dummy_prefix)
    model.normalizer_spec.remove_extra_whitespaces = bool(pieces.remove_extra_whitespaces)
    return model.SerializeToString()


def to_tokenizer_json(backend: SentencePieceBackend, config: Config) -> tuple[TokenizersBackend, list[str]]:
    """Return the model as a `tokenizer.json`, with a sentence on how that changes its ids, if it does."""
    converted = TokenizersBackend.of(spec_from_pieces(pieces_of(backend)))
    converted = Wrapping.of(backend, config).applied_to(converted)
    if example := changed_ids(backend, converted.encode):
        return converted, [f"SentencePiece and tokenizers encode differently. {example}"]
    return converted, []
