"""The reserved names: `bytes`, tiktoken's encodings and well-known models, none of which needs a login."""

from pathlib import Path

from tok.base import progress
from tok.base.errors import TokError, explain_os_errors
from tok.base.files import write_file
from tok.base.paths import cache
from tok.tokenizer.backends.bytes_backend import BytesBackend
from tok.tokenizer.config import Config
from tok.tokenizer.io import loading, objects
from tok.tokenizer.published import hub, hub_client
from tok.tokenizer.tokenizer import Tokenizer

ENCODINGS = ("r50k_base", "p50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony")
MODELS = {
    "gpt2": "openai-community/gpt2",
    "gpt-4o": "o200k_base",
    "gpt-4": "cl100k_base",
    "gpt-3.5-turbo": "cl100k_base",
    "gpt-oss": "o200k_harmony",
    "llama-3": "NousResearch/Meta-Llama-3-8B-Instruct",  # Meta's own repository is gated.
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


def is_at_hand(name: str) -> bool:
    """Say whether a reserved name can be loaded without the network."""
    return name == "bytes" or (_folder(name) / "tokenizer.json").exists()


def load_reserved(name: str) -> Tokenizer:
    """Load a reserved name. It is fetched once and then kept, so that it means the same ids tomorrow, and offline."""
    if name == "bytes":
        backend = BytesBackend()
        return Tokenizer(backend, Config.read(backend.settings, backend.vocab, backend.special_tokens), name)
    if not is_at_hand(name):
        _download(name)
    return loading.load_path(_folder(name), name)


def _download(name: str) -> None:
    source = MODELS.get(name, name)
    tokenizer = _from_tiktoken(source) if source in ENCODINGS else hub.load_hub(source)
    files = tokenizer.files()
    with explain_os_errors():
        # tokenizer.json is written last, since its presence says that the download is complete.
        for file_name in sorted(files, key=lambda file_name: file_name == "tokenizer.json"):
            write_file(_folder(name) / file_name, files[file_name])


def _folder(name: str) -> Path:
    return cache() / "tokenizers" / MODELS.get(name, name).replace("/", "--")


def _from_tiktoken(name: str) -> Tokenizer:
    from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS

    progress.report("Fetching the tokenizer")
    try:
        encoding = hub_client.with_timeout(_DOWNLOAD_SECONDS, ENCODING_CONSTRUCTORS[name])
    except (OSError, ValueError) as error:
        raise TokError(
            f"Cannot download tiktoken's {name}: no network, or the host is blocked ({type(error).__name__}). "
            "To work offline, point TIKTOKEN_CACHE_DIR at a folder that holds it."
        ) from error
    progress.report("Working out the merges")
    backend = objects.backend_of_encoding(encoding["mergeable_ranks"], encoding["pat_str"], encoding["special_tokens"])
    return Tokenizer(backend, Config(eos_token="<|endoftext|>"), name)
