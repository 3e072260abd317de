"""`tokenizer.json`, which with its settings makes the folder that transformers opens."""

import orjson

from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.io.folder import MainFile
from tok.tokenizer.io.formats.file_kind import FileKind, Inexact, Written
from tok.tokenizer.tokenizer import Tokenizer


class TokenizerJson(FileKind):
    description = "a transformers folder"
    main_files = ("tokenizer.json",)
    target = "hf"

    def recognises(self, file: MainFile) -> bool:
        return isinstance(file.json.get("model"), dict)

    def read(self, file: MainFile, hints: RankFileOptions) -> TokenizersBackend:
        return TokenizersBackend(file.data, file.json)

    def write(self, tokenizer: Tokenizer, backend: TokenizersBackend) -> Written:
        """Write the content that the backend itself runs, so no text can get other ids."""
        files = tokenizer.files_without_record()
        # Other libraries would refuse such a stored file, or move its added tokens.
        if backend.spec != backend.stored_spec:
            files[backend.file_name] = orjson.dumps(backend.spec)
        rows = backend.encode(list(backend.added_tokens), allow_special=True)
        for (token, token_id), ids in zip(backend.added_tokens.items(), rows, strict=True):
            if token_id not in ids:
                raise Inexact(f"for example, {token!r} has id {token_id} but encodes as {ids.tolist()}.")
        return Written(files, [])
