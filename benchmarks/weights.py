"""Writing an adapted model of 1 GB, against adapting its tokenizer alone."""

from pathlib import Path

import numpy as np

from benchmarks.timing import WORK, afresh, by_turns, require, row, saved, tok
from tok.base.files import remove, to_json
from tok.weights.safetensors import Tensor, header_of

_ROWS, _WIDTH = 50_257, 1024
_LAYERS, _LAYER_WIDTH = 10, 44_000


def _write_model(folder: Path) -> Path:
    """Write random bfloat16 weights in one file: 103 MB of embeddings for GPT-2's tokens, and 901 MB of layers."""
    shapes = {"wte.weight": (_ROWS, _WIDTH)}
    shapes |= {f"h.{layer}.mlp.weight": (_LAYER_WIDTH, _WIDTH) for layer in range(_LAYERS)}
    path = folder / "model.safetensors"
    tensors = [Tensor(name, "BF16", shape, path, 0, 2 * shape[0] * shape[1]) for name, shape in shapes.items()]
    random = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(header_of(tensors, {"format": "pt"}))
        for tensor in tensors:
            random.integers(0x3C00, 0x3F80, tensor.size, np.uint16).tofile(file)
    (folder / "config.json").write_bytes(to_json({"model_type": "gpt2", "vocab_size": _ROWS}))
    return folder


def weights(rounds: int) -> None:
    model, output = _write_model(WORK / "model"), WORK / "adapted"
    extend = "extend", saved("gpt2", "gpt2"), "sample", "--add", 2000, "-o", output
    jobs = {"alone": afresh(output, tok(*extend)), "model": afresh(output, tok(*extend, "--model", model))}
    runs = by_turns(jobs, rounds)
    require((output / "model.safetensors").stat().st_size > 10**9, "the size of the model")
    row("extend with a model of 1 GB, 103 MB of it embeddings", runs["model"], "the tokenizer alone", runs["alone"])
    remove(model)
    remove(output)
