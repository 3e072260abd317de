"""`tokenizer.json`, and the folder that transformers opens."""

import orjson

from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.io.folder import MainFile
from tok.tokenizer.io.formats import exactness
from tok.tokenizer.io.formats.file_kind import FileKind, Inexact, Written
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json.engine import Engine


class TokenizerJson(FileKind):
    description = "a transformers folder"
    main_files = ("tokenizer.json",)
    target = "hf"

    def recognises(self, file: MainFile) -> bool:
        return isinstance(file.json.get("model"), dict)

    def read(self, file: MainFile, hints: RankFileOptions) -> TokenizersBackend:
        return TokenizersBackend(file.data, file.json)

    def write(self, tokenizer: Tokenizer, backend: TokenizersBackend) -> Written:
        files = tokenizer.own_files()
        if backend.spec != backend.stored_spec:  # as stored, other libraries would refuse it or move its added tokens
            files[backend.file_name] = orjson.dumps(backend.spec)
        reloaded, added = Engine(orjson.loads(files[backend.file_name])), list(backend.added_tokens)
        for content, ids in zip(added, reloaded.encode(added, allow_special=True), strict=True):
            if backend.added_tokens[content] not in ids:
                raise Inexact(
                    f"for example, {content!r} has id {backend.added_tokens[content]} but encodes as {ids.tolist()}."
                )
        return Written(files, exactness.changes(backend, reloaded.encode))
