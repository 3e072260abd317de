"""What pages offer, and the words that go with it, gathered from the packages that define them."""

import re

from tok.analysis.adviser import UINT16_SIZE, Model
from tok.analysis.metrics import CAVEAT, DEFINITIONS, WEIGHED
from tok.analysis.token_table import KINDS as TOKEN_KINDS
from tok.base.errors import flag
from tok.corpus.documents import Skipped
from tok.corpus.preview import HUGE_DOCUMENT_ADVICE
from tok.options import OF_VERB
from tok.options.declaration import OptionGroup
from tok.options.groups import ReadingOptions
from tok.pieces.patterns import NAMED as PATTERNS
from tok.pieces.patterns import name_of as pattern_name
from tok.shards.formats import FORMATS as SHARD_FORMATS
from tok.tokenizer.formats.conversion import TARGETS
from tok.tokenizer.presets import RANK_PRESETS, TRAINING_PRESETS

__all__ = [
    "CAVEAT",
    "DEFINITIONS",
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
    "in_app_words",
    "pattern_name",
]

_GROUPS: list[type[OptionGroup]] = [
    *(group for groups in reversed(OF_VERB.values()) for group in groups),
    ReadingOptions,
]
_OPTIONS = {flag(option.name): option for group in _GROUPS for option in group.declared()}
_LABELS = {name: option.label for name, option in _OPTIONS.items()} | {
    "--force": "Replace an earlier export",
    "--baseline": "Baseline",
}
_FLAG = re.compile(rf"(?<![^\s(])({'|'.join(_LABELS)})(?![\w-])(?: (\w+))?")


def in_app_words(message: str) -> str:
    """Messages and stored warnings spell an option as its flag. The app calls it by its field's label."""

    def field(match: re.Match[str]) -> str:
        label, word = _LABELS[match[1]], match[2]
        is_choice = match[1] in _OPTIONS and word in _OPTIONS[match[1]].choices
        return f"“{label}: {word}”" if is_choice else f"“{label}”{' ' + word if word else ''}"

    return _FLAG.sub(field, message)
