"""CENO's folder, whose settings alone describe a tokenizer of bytes."""

import orjson

from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer import config as configs
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.bytes_backend import BytesBackend
from tok.tokenizer.config import Config
from tok.tokenizer.io.folder import Folder, MainFile
from tok.tokenizer.io.formats.file_kind import FileKind


class Ceno(FileKind):
    description = "CENO's byte tokenizer"

    def main_file(self, folder: Folder) -> str | None:
        is_ceno = folder.json(configs.FILE_NAME).get("tokenizer_class") == BytesBackend.CLASS_NAME
        return configs.FILE_NAME if is_ceno else None

    def recognises(self, file: MainFile) -> bool:
        return file.name in (configs.FILE_NAME, "vocab.json") and self.main_file(file.folder) is not None

    def read(self, file: MainFile, hints: RankFileOptions) -> Backend:
        settings = file.folder.settings()
        roles = {role: configs.token_name(settings.get(role)) for role in configs.ROLES}
        return BytesBackend(orjson.dumps(settings | roles))

    def config(self, file: MainFile, hints: RankFileOptions, backend: Backend) -> Config:
        return Config.read(orjson.loads(backend.data), backend.vocab, backend.special_tokens)
