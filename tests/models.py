"""Small model folders, written and read without Tok's own code for safetensors."""

import json

import numpy as np

_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I8": "i1"}


def write_tensors(path, tensors, dtype="F32"):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in tensors.items():
        stored = values.astype("<f4").view("<u2")[..., 1::2] if dtype == "BF16" else values.astype(_TYPES[dtype])
        offsets = [len(data), len(data) + stored.nbytes]
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": offsets}
        data += stored.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)
    return path


def read_tensors(folder):
    tensors = {}
    for path in folder.glob("*.safetensors"):
        content = path.read_bytes()
        start = 8 + int.from_bytes(content[:8], "little")
        header = json.loads(content[8:start])
        assert header.pop("__metadata__") == {"format": "pt"}
        for name, entry in header.items():
            first, end = entry["data_offsets"]
            values = np.frombuffer(content[start + first : start + end], _TYPES[entry["dtype"]])
            if entry["dtype"] == "BF16":
                values = (values.astype("<u4") << 16).view("<f4")
            tensors[name] = values.reshape(entry["shape"])
    return tensors


def write_model(folder, rows, shapes=None, *, dtype="F32", sharded=False, **config):
    """Write random tensors of these shapes, beside an embedding matrix and one layer's weights."""
    random = np.random.default_rng(0)
    shapes = {"model.embed_tokens.weight": (rows, 8), "model.layers.0.mlp.weight": (24, 8), **(shapes or {})}
    tensors = {name: random.normal(size=shape) for name, shape in shapes.items() if shape}
    folder.mkdir(exist_ok=True)
    if sharded:
        homes = {name: f"model-{number}.safetensors" for number, name in enumerate(tensors)}
        for name, file in homes.items():
            write_tensors(folder / file, {name: tensors[name]}, dtype)
        index = {"metadata": {"total_size": 1}, "weight_map": homes}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    else:
        write_tensors(folder / "model.safetensors", tensors, dtype)
    (folder / "config.json").write_text(json.dumps({"model_type": "llama", "vocab_size": rows, **config}))
    return folder
