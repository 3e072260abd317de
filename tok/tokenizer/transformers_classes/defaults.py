"""What transformers' tokenizer classes assume where a folder is silent, apart from what decides ids.

The folders that Tok writes name the generic class, so they must state these settings to keep them.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tok.tokenizer.transformers_classes import classes


class _Defaults(NamedTuple):
    names: str  # the classes' names without "Tokenizer" and "Fast", separated by spaces
    model_types: str  # the values of `model_type` in config.json that imply such a class
    settings: Mapping[str, Any]


_DEFAULTS = (
    _Defaults(
        "Bert Electra MobileBert SqueezeBert ConvBert Lxmert MarkupLM DPRQuestionEncoder DPRContextEncoder",
        "align bark bert blip bros chinese_clip convbert distilbert dpr electra ernie flava git grounding-dino "
        "layoutlm lxmert markuplm megatron-bert mobilebert nomic_bert squeezebert tvp vilt visual_bert",
        {"model_input_names": ["input_ids", "token_type_ids", "attention_mask"]},
    ),
    _Defaults(
        "Deberta DebertaV2 LayoutLMv2",
        "deberta deberta-v2 layoutlmv2",
        {"model_input_names": ["input_ids", "attention_mask", "token_type_ids"]},
    ),
    _Defaults("FNet", "fnet", {"model_input_names": ["input_ids", "token_type_ids"]}),
    _Defaults(
        "Llama CodeLlama Cohere Gemma Siglip2 XLNet",
        "aya_vision code_llama cohere cohere2 gemma gemma2 gemma3 gemma3_text gemma3n gemma3n_text idefics idefics2 "
        "recurrent_gemma shieldgemma2 siglip2 t5gemma xlnet",
        {"padding_side": "left"},
    ),
    _Defaults("Camembert", "camembert", {"additional_special_tokens": ["<s>NOTUSED", "</s>NOTUSED", "<unk>NOTUSED"]}),
)


def settings_of(stored: Mapping[str, Any], vocab: Mapping[str, int]) -> dict[str, Any]:
    """Return the defaults of the class that transformers picks for a folder with these settings."""
    name, model_type = stored.get("tokenizer_class"), stored.get("model_type")
    model_class = classes.class_of(name, model_type)
    is_byte_level = "Ġ" in vocab and "▁" not in vocab
    if model_class is None or (
        model_class is classes.LLAMA and is_byte_level
    ):  # transformers then takes the generic class.
        return {}
    if model_class is classes.T5:
        return {"additional_special_tokens": _sentinels(vocab)}
    for defaults in _DEFAULTS:
        if name and name.removesuffix("Fast").removesuffix("Tokenizer") in defaults.names.split():
            return dict(defaults.settings)
        if not name and model_type in defaults.model_types.split():
            return dict(defaults.settings)
    return {}


def roles_of(stored: Mapping[str, Any]) -> Mapping[str, str] | None:
    """Return the roles that the folder's class fills, or None if it has no class, or one that Tok does not know."""
    name = stored.get("tokenizer_class")
    model_class = classes.class_of(name, stored.get("model_type"))
    if isinstance(model_class, classes.ModelClass):
        return model_class.roles
    is_generic = name and classes.class_of(name, None) is None
    return {} if is_generic else None


def _sentinels(vocab: Mapping[str, int]) -> list[str]:
    """Return T5's tokens `<extra_id_0>`, `<extra_id_1>` and so on, as far as the vocabulary has them."""
    found: list[str] = []
    while (token := f"<extra_id_{len(found)}>") in vocab:
        found.append(token)
    return found
