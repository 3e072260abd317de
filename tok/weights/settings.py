"""A model's config.json and generation_config.json, in which sizes and token ids must follow the vocabulary."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tok.base.errors import OptionError
from tok.base.messages import opt
from tok.tokenizer.vocabulary.id_map import IdMap
from tok.weights.layout import misfit, unsure

Settings = Mapping[str, Any]

_VOCAB_SIZE = re.compile(r"vocab_size|^n_(vocab|words|token)$")
# The first names are those of codes for audio, which are no tokens of the tokenizer.
_TOKEN_ID = re.compile(
    r"(?!codec_|codebook_|t2u_)(\w+_)?token_(id|ids|index)|(bos|eos|pad|unk|mask)_index|newline_id"
    r"|(im|image|slice)_(start|end|patch|newline)_id|(begin_)?suppress_tokens"
)
# With these settings, a model does arithmetic on ids, or looks them up in a table that Tok does not rewrite.
_COMPUTES_WITH_IDS = re.compile(
    r"\w*(vocab|token)_offset|vocabulary_map|additional_vocab_size|ngram_vocab\w*|\w*hash\w*vocab\w*|\w+_to_id"
)
# CLIP takes the highest id in a text for its end, and Whisper takes every id past a certain one for a timestamp.
_TYPES_THAT_COMPARE_IDS = re.compile(r"clip|clip_text_model|clipseg|groupvit|owlv2|owlvit|sam3_lite_text|whisper|xclip")
# These count a text's positions from the padding id, so another padding id would shift every position.
_POSITIONS_FOLLOW_PADDING = re.compile(
    r".*roberta.*|altclip.*|bridgetower.*|camembert|clap.*|data2vec-text|esm|fsmt|ibert|kosmos-2.*|layoutlmv3|lilt"
    r"|longformer|luke|m2m_100|markuplm|mpnet|nllb-moe|prophetnet|seamless_m4t.*|speech_to_text|speecht5|trocr|xmod"
)


def check_config(config: Settings) -> None:
    """Refuse a model that its configuration alone rules out, which spares the download of its weights."""
    for key, value in _entries(config):
        if key in ("quantization_config", "quantization") and value:
            raise quantized(f"its config.json has a {key}")
        if key == "model_type" and _TYPES_THAT_COMPARE_IDS.fullmatch(str(value)):
            raise unsure(f"a {value} model gives a meaning to the order of its ids")
        if _COMPUTES_WITH_IDS.fullmatch(key) and value:
            raise unsure(f"its {key} depends on the ids as they are")


def quantized(sign: str) -> OptionError:
    return OptionError("model", f"is quantized: {sign}. Adapt the original model, and quantize the result.")


def with_vocab_size(config: Settings, rows: int) -> Settings:
    """Return the configuration, with the number of rows stated. A nested one may leave it to its class's default."""
    text_config = config.get("text_config")
    if isinstance(text_config, dict) and "vocab_size" not in text_config:
        return {**config, "text_config": text_config | {"vocab_size": rows}}
    if not any(_VOCAB_SIZE.search(key) and value == rows for key, value in _entries(config)):
        raise unsure(f"its embedding matrix has {rows:,} rows, and its config.json gives no such vocab_size")
    return config


def other_sizes(config: Settings) -> set[int]:
    """Return the numbers that the configuration gives to anything but the vocabulary."""
    return {value for key, value in _entries(config) if isinstance(value, int) and not _VOCAB_SIZE.search(key)}


def check_padding_id(config: Settings, ids: IdMap, tokenizer_pad_id: int | None) -> None:
    """Refuse to move the padding token of a model whose position ids depend on it."""
    types = [str(value) for key, value in _entries(config) if key == "model_type"]
    if not any(map(_POSITIONS_FOLLOW_PADDING.fullmatch, types)):
        return
    stated = [value for key, value in _entries(config) if key == "pad_token_id"]
    for pad_id in (*stated, tokenizer_pad_id):
        if isinstance(pad_id, int) and 0 <= pad_id < ids.old_size and ids.old_to_new[pad_id] != pad_id:
            problem = f"counts positions from its padding id, {pad_id}, which pruning would change"
            raise OptionError("model", f"{problem}. Use {opt('remove_ids')} to remove only tokens with higher ids.")


@dataclass(frozen=True)
class Renumbering:
    """Rewrites settings for a new vocabulary."""

    ids: IdMap
    old_rows: int
    new_rows: int

    def applied_to(self, settings: Settings) -> dict[str, Any]:
        return {key: self._value(key, value) for key, value in settings.items()}

    def _value(self, key: str, value: Any) -> Any:
        if isinstance(value, dict):
            has_own_vocabulary = value.get("vocab_size") not in (None, self.old_rows, self.ids.old_size)
            return value if has_own_vocabulary else self.applied_to(value)
        if isinstance(value, list):
            return self._list(key, value)
        if type(value) is int and _TOKEN_ID.fullmatch(key):
            return self._required(key, value)
        if type(value) is int and _VOCAB_SIZE.search(key):
            return {self.ids.old_size: self.ids.new_size, self.old_rows: self.new_rows}.get(value, value)
        return value

    def _list(self, key: str, items: list[Any]) -> list[Any] | None:
        """Renumber a list. A token that is gone can no longer be written, so a rule that forbids or awaits it goes."""
        if _TOKEN_ID.fullmatch(key):
            kept = [self._required(key, token_id) for token_id in items if not self._is_removed(token_id)]
        elif key == "bad_words_ids":
            kept = [self._required(key, word) for word in items if not any(map(self._is_removed, word))]
        elif key == "sequence_bias":
            kept = [[self._required(key, word), bias] for word, bias in items if not any(map(self._is_removed, word))]
        elif key == "force_words_ids":
            kept = self._required(key, items)
        elif key == "forced_decoder_ids":
            kept = [[position, self._required(key, token_id)] for position, token_id in items]
        else:
            return items
        return None if items and not kept else kept  # transformers refuses some of these lists if they are empty.

    def _is_removed(self, token_id: Any) -> bool:
        return token_id in range(self.ids.old_size) and self.ids.old_to_new[token_id] is None

    def _required(self, key: str, token_id: Any) -> Any:
        """Return the new id of a token that the model cannot do without, or the ids of a list of such tokens."""
        if isinstance(token_id, list):
            return [self._required(key, each) for each in token_id]
        if token_id not in range(max(self.old_rows, self.new_rows)):  # Such as -1, which stands for no token.
            return token_id
        if token_id >= self.ids.old_size:
            raise misfit(f"its {key} is {token_id}, and the tokenizer has no such id")
        if self._is_removed(token_id):
            advice = "Prune on a corpus that uses that token, or take the setting out of a copy of the model"
            raise OptionError("model", f"has {token_id} as its {key}, and pruning would remove it. {advice}.")
        return self.ids.old_to_new[token_id]


def _entries(settings: Settings) -> Iterator[tuple[str, Any]]:
    """Yield every setting, with those of nested configurations."""
    for key, value in settings.items():
        yield key, value
        if isinstance(value, dict):
            yield from _entries(value)
