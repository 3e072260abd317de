"""SentencePiece's own model file."""

from tok.base.errors import TokError
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison import encoders as compare_encoders
from tok.tokenizer.config import Config
from tok.tokenizer.io.folder import MainFile
from tok.tokenizer.io.formats.file_kind import FileKind
from tok.tokenizer.tokenizer_json.from_sentencepiece import ScoredPieces, spec_of
from tok.tokenizer.wrapping import Wrapping


class SentencePieceModel(FileKind):
    description = "a SentencePiece model"
    main_files = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model")

    def recognises(self, file: MainFile) -> bool:
        return file.data.startswith(b"\n") and not file.json  # protobuf's tag for its first piece

    def read(self, file: MainFile, hints: RankFileOptions) -> SentencePieceBackend:
        return opened(file)


def opened(file: MainFile) -> SentencePieceBackend:
    try:
        return SentencePieceBackend(file.data)
    except (RuntimeError, OSError, ValueError):
        raise TokError(f"The content of {file.name} is not that of a tokenizer, or it is damaged.") from None


def pieces_of(backend: SentencePieceBackend) -> ScoredPieces:
    from sentencepiece import sentencepiece_model_pb2

    model = sentencepiece_model_pb2.ModelProto.FromString(backend.data)  # type: ignore[attr-defined,unused-ignore]
    return ScoredPieces(
        [entry.piece for entry in model.pieces],
        [entry.score for entry in model.pieces],
        [entry.type for entry in model.pieces],
        is_bpe=model.trainer_spec.model_type == model.trainer_spec.BPE,
        add_dummy_prefix=model.normalizer_spec.add_dummy_prefix,
        remove_extra_whitespaces=model.normalizer_spec.remove_extra_whitespaces,
        charsmap=model.normalizer_spec.precompiled_charsmap,
    )


def to_tokenizer_json(backend: SentencePieceBackend, config: Config) -> tuple[TokenizersBackend, list[str]]:
    """The model as a tokenizer.json, and how that changes its ids."""
    written = Wrapping.of(backend, config).applied_to(TokenizersBackend.of(spec_of(pieces_of(backend))))
    example = compare_encoders.changed_ids(backend, written.encode)
    return written, [f"SentencePiece and tokenizers encode differently. {example}"] if example else []
