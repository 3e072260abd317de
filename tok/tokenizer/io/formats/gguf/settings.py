"""What a GGUF file says beside its vocabulary: tokens' roles, what is put around a text, and chat templates."""

from dataclasses import replace
from typing import Any

from tok.base.errors import TokError, listed
from tok.base.files import parse_json, to_json
from tok.base.messages import Wording, opt, quoted
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.io.formats.gguf.vocabularies import BYTE_LEVEL, PREFIX, GgufVocabulary
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.wrapping import Wrapping

_GGUF_ROLE_NAMES = {
    "bos_token": "bos",
    "eos_token": "eos",
    "pad_token": "padding",
    "unk_token": "unknown",
    "sep_token": "seperator",  # The format misspells this key.
    "cls_token": "cls",
    "mask_token": "mask",
    "eot_token": "eot",
    "eom_token": "eom",
}
_TEMPLATE_KEY = "tokenizer.chat_template"
# Settings for which the format has no keys are kept under this one, as JSON. llama.cpp ignores it.
_OTHER_SETTINGS_KEY = "tok.tokenizer_config"
# llama.cpp adds BOS under these pre-tokenizers unless the file says otherwise.
_ADDING_BOS = ("llama-bpe", "llama3", "llama-v3", "falcon3", "falcon-h1", "midm-2.0", "lfm2", "tekken", "pixtral")


def read(vocabulary: GgufVocabulary, backend: Backend) -> Config:
    stored = parse_json(vocabulary.metadata.get(_OTHER_SETTINGS_KEY, "{}").encode(), _OTHER_SETTINGS_KEY)
    ids = {role: vocabulary.id_of_role(name) for role, name in _GGUF_ROLE_NAMES.items()}
    had_no_bos = "bos_token" in stored and stored["bos_token"] is None
    if had_no_bos and ids["bos_token"] == ids["eos_token"]:  # EOS was written in its place only for llama.cpp.
        del ids["bos_token"]
    for role, token_id in ids.items():
        if token_id is not None and token_id < backend.vocab_size:
            stored[role] = backend.token_strings[token_id]
    stored["chat_template"] = {
        key.removeprefix(_TEMPLATE_KEY).removeprefix(".") or "default": template
        for key, template in vocabulary.metadata.items()
        if key == _TEMPLATE_KEY or key.startswith(f"{_TEMPLATE_KEY}.")
    }
    if not isinstance(backend, TokenizersBackend):  # Any other backend has no post-processor to hold the wrapping.
        stored |= wrapping_of(vocabulary).flags
    return Config.read(stored, backend.vocab, backend.special_tokens)


def wrapping_of(vocabulary: GgufVocabulary) -> Wrapping:
    """Return what llama.cpp puts around a text, with its defaults for each kind of vocabulary."""
    model = vocabulary.model
    if model == "bert":
        first = vocabulary.id_of_role("bos", vocabulary.id_of_role("cls", 101))
        last = vocabulary.id_of_role("seperator", 102)
    else:
        adds_bos_by_default = model == "llama" or (model == BYTE_LEVEL and vocabulary.get("pre") in _ADDING_BOS)
        adds_bos = vocabulary.get("add_bos_token", adds_bos_by_default) or model == "gemma4"
        adds_eos = vocabulary.get("add_eos_token", model == "t5")
        default_bos, default_eos = {"llama": (1, 2), "t5": (None, 1)}.get(model, (None, None))
        first = vocabulary.id_of_role("bos", default_bos) if adds_bos else None
        last = vocabulary.id_of_role("eos", default_eos) if adds_eos else None
    return Wrapping(() if first is None else (first,), () if last is None else (last,))


def with_required_roles(tokenizer: Tokenizer, wrapping: Wrapping) -> Config:
    """Fill an empty BOS or EOS role with the token that is put around texts. Refuse a tokenizer that has no EOS."""
    config, backend = tokenizer.config, tokenizer.backend
    if wrapping.before and not config.bos_token:
        config = replace(config, bos_token=backend.token_strings[wrapping.before[0]])
    if wrapping.after and not config.eos_token:
        config = replace(config, eos_token=backend.token_strings[wrapping.after[-1]])
    if config.eos_token:
        return config
    advice = Wording(f"Name one of its special tokens with {opt('eos_token')}: {listed(backend.special_tokens, 8)}.")
    if not backend.special_tokens:
        advice = Wording(f"Extend it with a special token, and name it with {opt('eos_token')}.")
    raise TokError(f"{tokenizer.name} has no EOS token, so llama.cpp would end generation at id 11. {quoted(advice)}")


def to_metadata(backend: Backend, config: Config, wrapping: Wrapping) -> dict[str, Any]:
    tokens = {role: config.special_tokens_map.get(role) for role in _GGUF_ROLE_NAMES} | {"eos_token": config.eos_token}
    tokens["bos_token"] = config.bos_token or config.eos_token  # With none, llama.cpp would start from id 11.
    metadata: dict[str, Any] = {PREFIX + flag: value for flag, value in wrapping.flags.items()}
    for role, token in tokens.items():
        if token:
            metadata[f"{PREFIX}{_GGUF_ROLE_NAMES[role]}_token_id"] = backend.vocab[token]
    for name, template in config.templates.items():
        metadata[_TEMPLATE_KEY if name == "default" else f"{_TEMPLATE_KEY}.{name}"] = template
    if names := [name for name in config.templates if name != "default"]:
        metadata[f"{_TEMPLATE_KEY}s"] = names
    metadata[_OTHER_SETTINGS_KEY] = to_json(replace(config, chat_template=None, named_templates={}).to_dict()).decode()
    return metadata


def changes(backend: Backend, config: Config, wrapping: Wrapping) -> list[str]:
    """Return the ways in which llama.cpp would use these settings differently."""
    reasons = wrapping.changes_as_flags(backend, config)
    if not config.bos_token and "bos_token" in (config.chat_template or ""):
        reasons.append(f"it has no BOS, so for its chat template's bos_token llama.cpp prints {config.eos_token!r}.")
    return reasons
