"""An adapted tokenizer with its model, and how the two are written as one folder."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from tok.base import progress
from tok.base.arguments import checked
from tok.base.errors import OptionError, TokError, explain_os_errors
from tok.base.files import free_bytes
from tok.base.paths import permitted
from tok.base.units import short
from tok.tokenizer import config as configs
from tok.tokenizer import saving
from tok.tokenizer.record import ModelChange
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.vocabulary.id_map import IdMap
from tok.weights import settings
from tok.weights.files import ADAPTER_FILE, CONFIG_FILE, GENERATION_FILE, INDEX_FILE, SINGLE_FILE
from tok.weights.model import Model
from tok.weights.rows import RowPlan
from tok.weights.safetensors import CHUNK_BYTES, FLOATS, Tensor, TensorFile, header_of
from tok.weights.tokenizer_class import check_auto_tokenizer, config_for_model

# transformers would read these as part of the model, even where Tok writes no file of the name.
_READ_AS_THE_MODEL = (SINGLE_FILE, INDEX_FILE, GENERATION_FILE, ADAPTER_FILE)


class TokenizerWithModel(Tokenizer):
    """What `extend` and `prune` return when they are given a model. `save` writes the model too."""

    def __init__(self, adapted: Tokenizer, model: Model) -> None:
        check_auto_tokenizer(model, adapted)
        super().__init__(adapted.backend, adapted.config, adapted.name, adapted.training, adapted.extra_files)
        ids = IdMap.between(model.tokenizer.backend, adapted.backend)
        settings.check_padding_id(model.settings[CONFIG_FILE], ids, model.tokenizer.pad_id)
        self._model = model
        self._rows = RowPlan.of(ids, model.rows)
        self._resized = {tensor: self._rows.resized(tensor) for tensor in model.token_tensors}
        renumbering = settings.Renumbering(ids, model.rows, self._rows.new_count)
        self._settings = {name: renumbering.applied_to(content) for name, content in model.settings.items()}
        self.training["settings"] = self.training["settings"] | {"model": model.name}
        self.training["model"] = self._change(len(ids.new_tokens))

    @checked
    def save(self, folder: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Write a folder that `from_pretrained` opens. `force` replaces a result that Tok wrote there."""
        model = self._model
        path = permitted(folder)
        small_files = self.files_without_record() | self._settings_files()
        small_files[configs.FILE_NAME] = config_for_model(self).to_file()
        large_files = {name: self._shard_chunks(shard) for name, shard in model.shards.items()}
        large_files |= {name: _file_chunks(source) for name, source in model.copied_files.items()}
        with explain_os_errors():
            if path.exists() and path.samefile(model.folder):
                raise OptionError("model", f"is in {path}, and Tok never changes its source. Choose another folder.")
            saving.check_free(path, force=force, other_names=[*small_files, *large_files, *_READ_AS_THE_MODEL])
            large_bytes = self._weight_bytes() + sum(source.stat().st_size for source in model.copied_files.values())
            _check_room(path, large_bytes + sum(map(len, small_files.values())))
            with saving.staged(path, force=force) as staged:
                checksums = _write_large_files(staged, large_files, large_bytes)
                for name, data in saving.with_record(small_files, self.record(), checksums).items():
                    (staged / name).write_bytes(data)
        return path

    def _tensors(self) -> Iterator[Tensor]:
        for shard in self._model.shards.values():
            yield from shard.tensors.values()

    def _weight_bytes(self) -> int:
        return sum(self._resized.get(tensor, tensor).byte_count for tensor in self._tensors())

    def _change(self, new_tokens: int) -> ModelChange:
        distinct = _without_tied_copies(self._model.token_tensors)
        others = [tensor for tensor in self._tensors() if tensor not in self._resized and _is_parameter(tensor)]
        return {
            "source": self._model.name,
            "tensors": [tensor.name for tensor in self._resized],
            "source_rows": self._rows.old_count,
            "rows": self._rows.new_count,
            "new_tokens": new_tokens,
            "source_parameters": sum(tensor.size for tensor in [*others, *distinct]),
            "parameters": sum(self._resized.get(tensor, tensor).size for tensor in [*others, *distinct]),
        }

    def _settings_files(self) -> dict[str, bytes]:
        contents = dict(self._settings)
        if index := self._model.index:
            totals = {"total_size": self._weight_bytes(), "total_parameters": self.training["model"]["parameters"]}
            contents[INDEX_FILE] = index | {"metadata": (index.get("metadata") or {}) | totals}
        return {name: f"{json.dumps(content, indent=2)}\n".encode() for name, content in contents.items()}

    def _shard_chunks(self, shard: TensorFile) -> Iterator[bytes]:
        tensors = shard.tensors.values()
        yield header_of([self._resized.get(tensor, tensor) for tensor in tensors], shard.metadata)
        for tensor in tensors:
            yield from self._rows.chunks(tensor) if tensor in self._resized else tensor.chunks()


def _without_tied_copies(tensors: Iterable[Tensor]) -> list[Tensor]:
    """Return each matrix once, since some files hold a tied matrix under each of its names.

    Only their starts are compared. Matrices that were trained apart differ there already.
    """
    by_start = {(tensor.shape, hashlib.sha256(next(tensor.chunks())).digest()): tensor for tensor in tensors}
    return list(by_start.values())


def _is_parameter(tensor: Tensor) -> bool:
    """Say whether a tensor is learned. Older files also hold position ids, and each layer's causal mask."""
    is_mask = len(tensor.shape) == 4 and tensor.name.endswith(".bias")
    return tensor.dtype in FLOATS and not is_mask


def _file_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


def _check_room(folder: Path, needed: int) -> None:
    free = free_bytes(folder)
    if free < needed:
        sizes = f"The model needs {short(needed, 'B')}, and the disk of {folder} has {short(free, 'B')} free"
        raise TokError(f"{sizes}. Free some space, or choose another folder.")


def _write_large_files(folder: Path, files: dict[str, Iterator[bytes]], total_bytes: int) -> dict[str, str]:
    """Write each file chunk by chunk, and return their checksums."""
    checksums = {}
    written = 0
    for name, chunks in files.items():
        checksum = hashlib.sha256()
        (folder / name).parent.mkdir(exist_ok=True)
        with (folder / name).open("wb") as file:
            for chunk in chunks:
                progress.report("Writing the model", min(written, total_bytes), total_bytes)
                written += file.write(chunk)
                checksum.update(chunk)
        checksums[name] = checksum.hexdigest()
    return checksums
