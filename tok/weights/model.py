"""Opening a whole model for a tokenizer. Whatever can be refused before the tokenizer is adapted is refused here."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tok.base.errors import OptionError, blamed_on, explain_os_errors, listed
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.wrapping import Wrapping
from tok.weights import layout, settings
from tok.weights.files import ADAPTER_FILE, CONFIG_FILE, GENERATION_FILE, INDEX_FILE, SINGLE_FILE, ModelFiles
from tok.weights.safetensors import FLOATS, Tensor, TensorFile, read_header

# These say nothing of the vocabulary, and the model needs them or its licence asks that they go with it.
_COPIED = re.compile(
    r"(\w*processor_config|chat_template|modules|sentence_bert_config|config_sentence_transformers)\.json"
    r"|(LICEN[CS]E|NOTICE|USE_POLICY)(\.\w+)?"
)
# The files of each module that sentence-transformers may run after the model. Each module has a folder of its own.
_MODULE_FILES = {"Transformer": (), "Normalize": (), "Pooling": (CONFIG_FILE,), "Dense": (CONFIG_FILE, SINGLE_FILE)}
_PLAIN_SENTENCE = "The Quick fox isn't 2024 years old."


@dataclass(frozen=True)
class Model:
    name: str
    folder: Path
    tokenizer: Tokenizer
    settings: dict[str, settings.Settings]  # by the name of their file
    index: dict[str, Any] | None
    shards: dict[str, TensorFile]
    copied_files: dict[str, Path]
    rows: int
    token_tensors: list[Tensor]  # those with a row for each token


@explain_os_errors()
@blamed_on("model")
def open_model(name: str, tokenizer: Tokenizer, own: Tokenizer | None) -> Model:
    """Open a folder or a Hub id, and check that it fits the tokenizer. `own` is the one that comes with the model."""
    files = ModelFiles.find(name)
    config = _config(files)
    copied_files = {file: files.fetch(file) for file in _copied_names(files, config)}
    shards = _shards(files)
    tensors = [tensor for shard in shards.values() for tensor in shard.tensors.values()]
    for tensor in tensors:
        if tensor.name.endswith("weight") and tensor.dtype not in FLOATS:
            raise settings.quantized(f"{tensor.name} is stored as {tensor.dtype}")

    matrix = layout.input_matrix(tensors, tokenizer)
    rows = matrix.shape[0]
    layout.check_fit(tokenizer, matrix.name, rows, own)
    if own:
        _check_stands_in_for(own, tokenizer)
    token_tensors = layout.token_tensors(tensors, rows, settings.other_sizes(config))

    all_settings = {CONFIG_FILE: settings.with_vocab_size(config, rows)}
    if GENERATION_FILE in files.names:
        all_settings[GENERATION_FILE] = files.json(GENERATION_FILE)
    index = files.json(INDEX_FILE) if files.index_name else None
    folder = files.fetch(CONFIG_FILE).parent
    return Model(name, folder, tokenizer, all_settings, index, shards, copied_files, rows, token_tensors)


def _check_stands_in_for(own: Tokenizer, tokenizer: Tokenizer) -> None:
    """Refuse a tokenizer that has the model's tokens but not all of its steps, as a bare `spiece.model` may."""
    if own.vocab_size > tokenizer.vocab_size:  # New tokens would take the rows of those that are missing.
        sizes = f"{own.vocab_size:,} tokens, and {tokenizer.name} has {tokenizer.vocab_size:,}"
        raise layout.misfit(f"its own tokenizer has {sizes}")
    if own.encode(_PLAIN_SENTENCE) != tokenizer.encode(_PLAIN_SENTENCE):
        raise layout.misfit(f"its own tokenizer and {tokenizer.name} give other ids for the same text")
    theirs, ours = (Wrapping.of(each.backend, each.config) for each in (own, tokenizer))
    if theirs != ours:
        raise layout.misfit(f"its own tokenizer encodes a text as {theirs}, and {tokenizer.name} as {ours}")


def _config(files: ModelFiles) -> settings.Settings:
    if CONFIG_FILE not in files.names:
        advice = "Give the whole folder of a model for transformers, not one file, a GGUF or an adapter"
        raise OptionError("model", f"{files.model} has no {CONFIG_FILE}. {advice}.")
    if ADAPTER_FILE in files.names:  # transformers loads it on top of the weights.
        advice = "Merge the adapter into them first, as PEFT's merge_and_unload does"
        raise OptionError("model", f"{files.model} has an adapter beside its weights, which would be lost. {advice}.")
    config = files.json(CONFIG_FILE)
    settings.check_config(config)
    return config


def _shards(files: ModelFiles) -> dict[str, TensorFile]:
    """Read the header of each file that transformers would load."""
    file_of_tensor = files.file_of_each_tensor()
    if SINGLE_FILE not in files.names and files.index_name != INDEX_FILE:
        raise layout.unsure(f"its weights are neither in {SINGLE_FILE} nor listed in {INDEX_FILE}")
    names = sorted(set(file_of_tensor.values()))
    if missing := [name for name in names if name not in files.names]:
        raise OptionError("model", f"{files.model} lacks {listed(missing, 3)}. Fetch the whole model.")
    shards = {name: read_header(files.fetch(name)) for name in names}
    for tensor, name in file_of_tensor.items():
        if tensor not in shards[name].tensors:
            raise OptionError("model", f"has {name}, which lacks {tensor}. Fetch it again.")
    return shards


def _copied_names(files: ModelFiles, config: settings.Settings) -> list[str]:
    names = [name for name in files.names if _COPIED.fullmatch(name)]
    if "auto_map" in config:  # The model is code of its own, which transformers looks for beside the weights.
        names += [name for name in files.names if name.endswith(".py")]
    if "modules.json" in names:
        for module in files.json("modules.json", list):
            names += _module_files(files, module)
    return names


def _module_files(files: ModelFiles, module: Any) -> list[str]:
    entry = module if isinstance(module, dict) else {}
    kind = str(entry.get("type")).rpartition(".")[2]
    folder = str(entry.get("path"))
    if kind not in _MODULE_FILES or not re.fullmatch(r"\w*", folder):
        raise layout.unsure(f"its modules.json has a {kind} in {folder!r}")
    needed = [Path(folder, name).as_posix() for name in _MODULE_FILES[kind]]
    if missing := [name for name in needed if not files.has(name)]:
        advice = "Fetch the whole model, or save it again with sentence-transformers"
        raise OptionError("model", f"{files.model} lacks {listed(missing, 3)}. {advice}.")
    settings_file = f"{folder}/{CONFIG_FILE}"  # Only in newer models has Normalize one.
    return [*needed, settings_file] if folder and files.has(settings_file) else needed
