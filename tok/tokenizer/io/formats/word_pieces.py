"""BERT's `vocab.txt`: a token a line."""

import re

from tok.base import progress
from tok.base.errors import TokError
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.io.folder import MainFile
from tok.tokenizer.io.formats.file_kind import FileKind
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.transformers_classes import classes

_TELLING_LINE = re.compile(rb"^(\[UNK\]|##\w+)\r?$", re.MULTILINE)
_CAPITALISED = re.compile(rb"^[A-Z]", re.MULTILINE)


class WordPieces(FileKind):
    description = "BERT's vocab.txt"
    main_files = ("vocab.txt",)

    def recognises(self, file: MainFile) -> bool:
        return bool(_TELLING_LINE.search(file.data))

    def read(self, file: MainFile, hints: RankFileOptions) -> TokenizersBackend:
        vocab, bert, lowers = vocabulary(file.data), classes.BERT, not _CAPITALISED.search(file.data)
        if "[UNK]" not in vocab:
            raise TokError(f"{file.name} has no [UNK], so it needs a tokenizer_config.json that names its class.")
        has, so = ("no", "lower-cases text") if lowers else ("some", "keeps case")
        progress.warn(f"{file.name} does not say how to prepare text. It has {has} capitals, so Tok {so}.")
        model = {**bert.model, "unk_token": "[UNK]", "vocab": vocab}
        spec = specs.assembled(model, *bert.steps({**bert.settings, "do_lower_case": lowers}))
        added = [specs.added_token(name, i) for name, i in vocab.items() if name in bert.roles.values()]
        return TokenizersBackend.of(spec | {"added_tokens": added})


def vocabulary(data: bytes) -> dict[str, int]:
    """Only a line feed ends a line: U+2028 can be a token."""
    lines = data.decode().removesuffix("\n").split("\n")
    return {line.rstrip(): token_id for token_id, line in enumerate(lines)}
