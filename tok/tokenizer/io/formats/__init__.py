"""The kinds of tokenizer file, with a module for each. To add one, implement `FileKind` and list it here."""

from tok.tokenizer.io.formats.bert_vocab import BertVocab
from tok.tokenizer.io.formats.ceno import Ceno
from tok.tokenizer.io.formats.file_kind import FileKind
from tok.tokenizer.io.formats.gguf.file import Gguf
from tok.tokenizer.io.formats.gpt2_pair import Gpt2Pair
from tok.tokenizer.io.formats.sentencepiece_model import SentencePieceModel
from tok.tokenizer.io.formats.tekken import Tekken
from tok.tokenizer.io.formats.tiktoken_ranks import TiktokenRanks
from tok.tokenizer.io.formats.tokenizer_json import TokenizerJson

# If a folder holds files of several kinds, the first in this list is its tokenizer.
KINDS: list[FileKind] = [
    Ceno(),
    TokenizerJson(),
    TiktokenRanks(),
    Tekken(),
    SentencePieceModel(),
    Gpt2Pair(),
    BertVocab(),
    Gguf(),
]
