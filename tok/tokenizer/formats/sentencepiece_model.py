"""SentencePiece's own model file."""

from tok.base.errors import TokError
from tok.options.groups import RankFileOptions
from tok.tokenizer.config import Config
from tok.tokenizer.families.json_family import JsonFamily
from tok.tokenizer.families.sentencepiece_family import SentencePieceFamily
from tok.tokenizer.formats import proof
from tok.tokenizer.formats.file_kind import FileKind, MainFile
from tok.tokenizer.formats.wrapping import Wrapping
from tok.tokenizer.hf.scored_pieces import ScoredPieces, spec_of


class SentencePieceModel(FileKind):
    description = "a SentencePiece model"
    main_files = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model")

    def recognises(self, file: MainFile) -> bool:
        return file.data.startswith(b"\n") and not file.json  # protobuf's tag for its first piece

    def read(self, file: MainFile, hints: RankFileOptions) -> SentencePieceFamily:
        return opened(file)


def opened(file: MainFile) -> SentencePieceFamily:
    try:
        return SentencePieceFamily(file.data)
    except (RuntimeError, OSError, ValueError):
        raise TokError(f"The content of {file.name} is not that of a tokenizer, or it is damaged.") from None


def pieces_of(family: SentencePieceFamily) -> ScoredPieces:
    from sentencepiece import sentencepiece_model_pb2

    model = sentencepiece_model_pb2.ModelProto.FromString(family.data)  # type: ignore[attr-defined,unused-ignore]
    return ScoredPieces(
        [entry.piece for entry in model.pieces],
        [entry.score for entry in model.pieces],
        [entry.type for entry in model.pieces],
        is_bpe=model.trainer_spec.model_type == model.trainer_spec.BPE,
        add_dummy_prefix=model.normalizer_spec.add_dummy_prefix,
        remove_extra_whitespaces=model.normalizer_spec.remove_extra_whitespaces,
        charsmap=model.normalizer_spec.precompiled_charsmap,
    )


def as_json(family: SentencePieceFamily, config: Config) -> tuple[JsonFamily, list[str]]:
    """The model as a tokenizer.json, and how that changes its ids."""
    written = Wrapping.of(family, config).applied_to(JsonFamily.of(spec_of(pieces_of(family))))
    example = proof.changed_ids(family, written.encode)
    return written, [f"SentencePiece and tokenizers encode differently. {example}"] if example else []
