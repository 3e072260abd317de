"""What pages offer, and the words that go with it, gathered from the packages that define them."""

from tok.analysis.adviser import UINT16_SIZE, Model
from tok.analysis.metrics import CAVEAT, DEFINITIONS, WEIGHED
from tok.analysis.token_table import KINDS as TOKEN_KINDS
from tok.corpus.corpus import FORMATS as CORPUS_FORMATS
from tok.corpus.documents import Skipped
from tok.corpus.preview import HUGE_DOCUMENT_ADVICE
from tok.pieces.patterns import NAMED as PATTERNS
from tok.pieces.patterns import name_of as pattern_name
from tok.shards.formats import FORMATS as SHARD_FORMATS
from tok.shards.opening import DTYPES
from tok.tokenizer.formats.conversion import TARGETS
from tok.tokenizer.presets import RANK_PRESETS, TRAINING_PRESETS

__all__ = [
    "CAVEAT",
    "CORPUS_FORMATS",
    "DEFINITIONS",
    "DTYPES",
    "HUGE_DOCUMENT_ADVICE",
    "PATTERNS",
    "RANK_PRESETS",
    "SHARD_FORMATS",
    "TARGETS",
    "TOKEN_KINDS",
    "TRAINING_PRESETS",
    "UINT16_SIZE",
    "WEIGHED",
    "Model",
    "Skipped",
    "pattern_name",
]
