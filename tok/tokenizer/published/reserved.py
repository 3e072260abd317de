"""The reserved names: `bytes`, tiktoken's encodings and well-known models, none of which needs a login."""

import re
from pathlib import Path

from tok.base import progress
from tok.base.errors import TokError, explain_os_errors
from tok.base.files import write_file
from tok.base.paths import cache
from tok.pretokens import patterns
from tok.tokenizer.backends.bytes_backend import BytesBackend
from tok.tokenizer.config import Config
from tok.tokenizer.io import loading
from tok.tokenizer.io.formats import tiktoken_ranks
from tok.tokenizer.published import hub
from tok.tokenizer.tokenizer import Tokenizer

ENCODINGS = ("r50k_base", "p50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony")
MODELS = {
    "gpt2": "openai-community/gpt2",
    "gpt-4o": "o200k_base",
    "gpt-4": "cl100k_base",
    "gpt-3.5-turbo": "cl100k_base",
    "gpt-oss": "o200k_harmony",
    "llama-3": "NousResearch/Meta-Llama-3-8B-Instruct",  # Meta's own repository is gated
    "qwen2.5": "Qwen/Qwen2.5-0.5B-Instruct",
    "qwen3": "Qwen/Qwen3-0.6B",
    "deepseek-v3": "deepseek-ai/DeepSeek-V3",
    "phi-4": "microsoft/phi-4",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "pythia": "EleutherAI/pythia-70m",
    "roberta-base": "FacebookAI/roberta-base",
    "bert-base-uncased": "google-bert/bert-base-uncased",
    "xlm-roberta-base": "FacebookAI/xlm-roberta-base",
    "t5-small": "google-t5/t5-small",
}
NAMES = (*MODELS, *ENCODINGS, "bytes")

_DOWNLOAD_SECONDS = 60
# What OpenAI puts after a model's name: a date, a size, or a word for the variant.
_RELEASE = (
    r"\d{4}-\d\d-\d\d|(0[1-9]|1[0-2])[0-3]\d|16k|32k|20b|120b|api|audio|chat|codex|deep-research|diarize|high|instruct"
    r"|latest|max|mini|nano|preview|pro|realtime|safeguard|search|spark|transcribe|tts|turbo|vision"
)
_MODEL_NAME = re.compile(rf"ft:[^/\\]+|((chat)?gpt-(\d(\.\d+|o)?|35|oss)|o\d)(-({_RELEASE}))*")


def openai_models() -> list[str]:
    """The models that tiktoken lists by their whole name. It knows others by how their names begin."""
    from tiktoken.model import MODEL_TO_ENCODING

    return list(MODEL_TO_ENCODING)


def for_openai_model(model: str) -> str | None:
    """The reserved name of a model's encoding, such as `o200k_base` for `gpt-4o-mini`.

    tiktoken looks only at how a name begins, so it would take a mistyped `gpt-4o-pruned` for a model too.
    """
    if model in openai_models() or _MODEL_NAME.fullmatch(model):
        return tiktokens_guess(model)
    return None


def tiktokens_guess(name: str) -> str | None:
    """The reserved name of the encoding that tiktoken gives to any name that begins as a model's does."""
    from tiktoken.model import encoding_name_for_model

    try:
        encoding = encoding_name_for_model(name)
    except KeyError:
        return None
    return encoding if encoding in NAMES else None


def is_at_hand(name: str) -> bool:
    """Whether loading a reserved name needs no network."""
    return name == "bytes" or (_folder(name) / "tokenizer.json").exists()


def load_reserved(name: str) -> Tokenizer:
    """Fetched once and then kept, so that a name means the same ids tomorrow, offline too."""
    if name == "bytes":
        backend = BytesBackend()
        return Tokenizer(backend, Config.read(backend.settings, backend.vocab, backend.special_tokens), name)
    if not is_at_hand(name):
        source = MODELS.get(name, name)
        files = (_from_tiktoken(source) if source in ENCODINGS else hub.load_hub(source)).files()
        with explain_os_errors():
            for file_name in sorted(files, key="tokenizer.json".__eq__):  # last, since it marks the name as at hand
                write_file(_folder(name) / file_name, files[file_name])
    return loading.load_path(_folder(name), name)


def _folder(name: str) -> Path:
    return cache() / "tokenizers" / MODELS.get(name, name).replace("/", "--")


def _from_tiktoken(name: str) -> Tokenizer:
    from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS

    progress.report("Fetching the tokenizer")
    try:
        encoding = hub.with_timeout(_DOWNLOAD_SECONDS, ENCODING_CONSTRUCTORS[name])
    except (OSError, ValueError) as error:
        raise TokError(
            f"Cannot download tiktoken's {name}: no network, or the host is blocked ({type(error).__name__}). "
            "To work offline, point TIKTOKEN_CACHE_DIR at a folder that holds it."
        ) from error
    # o200k_harmony gives one id two names. The first is the real one.
    specials = {token_id: special for special, token_id in reversed(encoding["special_tokens"].items())}
    progress.report("Working out the merges")
    pattern = patterns.resolve(encoding["pat_str"])
    backend = tiktoken_ranks.from_ranks(encoding["mergeable_ranks"], pattern, {name: i for i, name in specials.items()})
    return Tokenizer(backend, Config(eos_token="<|endoftext|>"), name)
