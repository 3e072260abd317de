"""SentencePiece's own model file."""

from tok.base.errors import TokError
from tok.options.groups import RankFileOptions
from tok.tokenizer.families.sentencepiece_family import SentencePieceFamily
from tok.tokenizer.formats.file_kind import FileKind, MainFile


class SentencePieceModel(FileKind):
    description = "a SentencePiece model"
    main_files = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model")

    def recognises(self, file: MainFile) -> bool:
        return file.data.startswith(b"\n") and not file.json  # protobuf's tag for its first piece

    def read(self, file: MainFile, hints: RankFileOptions) -> SentencePieceFamily:
        try:
            return SentencePieceFamily(file.data)
        except (RuntimeError, OSError, ValueError):
            raise TokError(f"The content of {file.name} is not that of a tokenizer, or it is damaged.") from None
