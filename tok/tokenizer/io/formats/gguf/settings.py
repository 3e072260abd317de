"""What a GGUF file says beside its vocabulary: tokens' roles, what is put around a text, and chat templates."""

from dataclasses import replace
from typing import Any

from tok.base.errors import TokError, listed
from tok.base.files import parse_json, to_json
from tok.base.messages import Wording, opt, quoted
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.io.formats.gguf.vocabularies import BYTE_LEVEL, PREFIX, Vocabulary
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.wrapping import Wrapping

_ROLES = {
    "bos_token": "bos",
    "eos_token": "eos",
    "pad_token": "padding",
    "unk_token": "unknown",
    "sep_token": "seperator",  # the key is misspelled in the format
    "cls_token": "cls",
    "mask_token": "mask",
    "eot_token": "eot",
    "eom_token": "eom",
}
_TEMPLATE = "tokenizer.chat_template"
_OTHER_SETTINGS = "tok.tokenizer_config"  # as JSON, since the format has no keys for them. llama.cpp ignores it
# llama.cpp adds BOS under these pre-tokenizers unless the file says otherwise.
_ADDING_BOS = ("llama-bpe", "llama3", "llama-v3", "falcon3", "falcon-h1", "midm-2.0", "lfm2", "tekken", "pixtral")


def read(found: Vocabulary, backend: Backend) -> Config:
    stored = parse_json(found.metadata.get(_OTHER_SETTINGS, "{}").encode(), _OTHER_SETTINGS)
    ids = {role: found.token(key) for role, key in _ROLES.items()}
    if "bos_token" in stored and stored["bos_token"] is None and ids["bos_token"] == ids["eos_token"]:
        del ids["bos_token"]  # it only stood in for one
    stored |= {role: backend.token_strings[i] for role, i in ids.items() if i is not None and i < backend.vocab_size}
    stored["chat_template"] = {
        key.removeprefix(_TEMPLATE).removeprefix(".") or "default": template
        for key, template in found.metadata.items()
        if key == _TEMPLATE or key.startswith(f"{_TEMPLATE}.")
    }
    if not isinstance(backend, TokenizersBackend):  # which has no post-processor to say it
        stored |= wrapping_of(found).flags
    return Config.read(stored, backend.vocab, backend.special_tokens)


def wrapping_of(found: Vocabulary) -> Wrapping:
    """As llama.cpp wraps a text, with its defaults for each kind of vocabulary."""
    if found.model == "bert":
        first, last = found.token("bos", found.token("cls", 101)), found.token("seperator", 102)
    else:
        adds_bos = found.model == "llama" or (found.model == BYTE_LEVEL and found.get("pre") in _ADDING_BOS)
        adds_bos = found.get("add_bos_token", adds_bos) or found.model == "gemma4"
        adds_eos = found.get("add_eos_token", found.model == "t5")
        usual_bos, usual_eos = {"llama": (1, 2), "t5": (None, 1)}.get(found.model, (None, None))
        first = found.token("bos", usual_bos) if adds_bos else None
        last = found.token("eos", usual_eos) if adds_eos else None
    return Wrapping(() if first is None else (first,), () if last is None else (last,))


def with_required_roles(tokenizer: Tokenizer, wrapping: Wrapping) -> Config:
    """Its settings, in which a token that is put around texts takes a role that is empty."""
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


def described(backend: TokenizersBackend, config: Config, wrapping: Wrapping) -> dict[str, Any]:
    tokens = {role: config.special_tokens_map.get(role) for role in _ROLES} | {"eos_token": config.eos_token}
    tokens["bos_token"] = config.bos_token or config.eos_token  # with none, llama.cpp would start from id 11
    metadata: dict[str, Any] = {PREFIX + flag: value for flag, value in wrapping.flags.items()}
    for role, token in tokens.items():
        if token:
            metadata[f"{PREFIX}{_ROLES[role]}_token_id"] = backend.vocab[token]
    for name, template in config.templates.items():
        metadata[_TEMPLATE if name == "default" else f"{_TEMPLATE}.{name}"] = template
    if names := [name for name in config.templates if name != "default"]:
        metadata[f"{_TEMPLATE}s"] = names
    metadata[_OTHER_SETTINGS] = to_json(replace(config, chat_template=None, named_templates={}).to_dict()).decode()
    return metadata


def changes(backend: TokenizersBackend, config: Config, wrapping: Wrapping) -> list[str]:
    found = wrapping.changes_as_flags(backend, config)
    if not config.bos_token and "bos_token" in (config.chat_template or ""):
        found.append(f"it has no BOS, so for its chat template's bos_token llama.cpp prints {config.eos_token!r}.")
    return found
