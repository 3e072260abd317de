"""The kinds of tokenizer file, a module each. Of those that a folder holds, the first is its tokenizer."""

from tok.tokenizer.io.formats import (
    ceno,
    gpt2_pair,
    sentencepiece_model,
    tekken,
    tiktoken_ranks,
    tokenizer_json,
    word_pieces,
)
from tok.tokenizer.io.formats.file_kind import FileKind
from tok.tokenizer.io.formats.gguf.file import Gguf

KINDS: list[FileKind] = [
    ceno.Ceno(),
    tokenizer_json.TokenizerJson(),
    tiktoken_ranks.TiktokenRanks(),
    tekken.Tekken(),
    sentencepiece_model.SentencePieceModel(),
    gpt2_pair.Gpt2Pair(),
    word_pieces.WordPieces(),
    Gguf(),
]
