"""BERT's `vocab.txt`, which has a WordPiece token on each line."""

import re

from tok.base import progress
from tok.base.errors import TokError
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.io.folder import MainFile
from tok.tokenizer.io.formats.file_kind import FileKind
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.transformers_classes.classes import BERT

_WORDPIECE_LINE = re.compile(rb"^(\[UNK\]|##\w+)\r?$", re.MULTILINE)
_CAPITALISED_LINE = re.compile(rb"^[A-Z]", re.MULTILINE)


class BertVocab(FileKind):
    description = "BERT's vocab.txt"
    main_files = ("vocab.txt",)

    def recognises(self, file: MainFile) -> bool:
        return bool(_WORDPIECE_LINE.search(file.data))

    def read(self, file: MainFile, hints: RankFileOptions) -> TokenizersBackend:
        vocab = parse_vocab(file.data)
        if "[UNK]" not in vocab:
            raise TokError(f"{file.name} has no [UNK], so it needs a tokenizer_config.json that names its class.")
        lower_case = not _CAPITALISED_LINE.search(file.data)
        choice = (
            "It has no capitals, so Tok lower-cases text" if lower_case else "It has some capitals, so Tok keeps case"
        )
        progress.warn(f"{file.name} does not say how to prepare text. {choice}.")
        model = {**BERT.model, "unk_token": "[UNK]", "vocab": vocab}
        spec = building.assemble(model, *BERT.steps({**BERT.settings, "do_lower_case": lower_case}))
        added = [building.added_token(token, vocab[token]) for token in vocab if token in BERT.roles.values()]
        return TokenizersBackend.of(spec | {"added_tokens": added})


def parse_vocab(data: bytes) -> dict[str, int]:
    """Return the id of each line's token. Only a line feed ends a line, since U+2028 can be a token."""
    lines = data.decode().removesuffix("\n").split("\n")
    return {line.rstrip(): token_id for token_id, line in enumerate(lines)}
