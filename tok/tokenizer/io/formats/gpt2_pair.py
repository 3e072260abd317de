"""GPT-2's pair of files: `vocab.json` and `merges.txt`."""

import re
from collections.abc import Mapping
from dataclasses import replace

import orjson

from tok.base.errors import TokError
from tok.base.files import parse_json, to_json
from tok.base.messages import opt
from tok.options.tokenizer_files import RankFileOptions
from tok.pretokens import patterns
from tok.tokenizer import config as configs
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.io.folder import MainFile
from tok.tokenizer.io.formats import exactness
from tok.tokenizer.io.formats.file_kind import FileKind, Written
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.transformers_classes import classes
from tok.tokenizer.wrapping import Wrapping

_VOCABULARY_OF = {"merges.txt": "vocab.json", "vocab.bpe": "encoder.json"}
_GPT2_CLASSES = ("GPT2", "Roberta", "Bart", "PreTrained", "CodeGen", "Longformer")
_LOOKS_SPECIAL = re.compile(r"<.+>|\[.+\]")


class Gpt2Pair(FileKind):
    description = "vocab.json and merges.txt"
    main_files = tuple(_VOCABULARY_OF.values())
    side_files = tuple(_VOCABULARY_OF)
    target = "gpt2"
    takes_hints = True

    def recognises(self, file: MainFile) -> bool:
        is_vocabulary = file.json and all(isinstance(value, int) for value in file.json.values())
        return file.name in _VOCABULARY_OF or file.data.startswith(b"#version") or bool(is_vocabulary)

    def read(self, file: MainFile, hints: RankFileOptions) -> TokenizersBackend:
        folder, settings = file.folder, file.folder.settings()
        vocab, merges = contents(file)
        owner = settings.get("tokenizer_class") or "GPT2"
        if hints.preset or not (hints.pattern or owner.startswith(_GPT2_CLASSES)):
            raise TokError(f"vocab.json and merges.txt take no preset, and those of a {owner} need a {opt('pattern')}.")
        added = {entry["content"]: int(key) for key, entry in settings.get("added_tokens_decoder", {}).items()}
        specials = {**folder.json("added_tokens.json"), **added, **(hints.special or {})}
        return _from_pair(vocab, merges, patterns.resolve(hints.pattern or "gpt2"), specials)

    def write(self, tokenizer: Tokenizer, backend: TokenizersBackend) -> Written:
        exactness.require_byte_level(backend)
        spellings, gpt2 = backend.token_strings, patterns.NAMED["gpt2"]
        lines = (f"{spellings[left]} {spellings[right]}\n" for left, right, _ in backend.bpe.merges.tolist())
        merges = "".join(("#version: 0.2\n", *lines))
        vocab = orjson.dumps(backend.vocab)
        added = backend.spec["added_tokens"]
        reloaded = _from_pair(orjson.loads(vocab), merges, gpt2, backend.special_tokens).spec | {"added_tokens": added}

        reasons = exactness.beyond_merges(backend)
        if backend.pattern != gpt2:
            reasons.append("readers of those files assume GPT-2's pattern, and it has another.")
        if backend.bpe.ignore_merges and len(backend.bpe.irregular):
            reasons.append(f"some tokens are found only whole, for example {spellings[backend.bpe.irregular[0]]!r}.")
        wrapping = Wrapping.of(backend, tokenizer.config)
        changes = exactness.changes(backend, TokenizersBackend.of(reloaded).encode, reasons)
        changes += wrapping.changes_as_flags(backend, tokenizer.config)

        # A role that the file left out would go to GPT-2's own token, which transformers would add.
        unwritten = tuple(role for role in tokenizer.config.guessed_roles if role not in classes.GPT2.roles)
        settings = orjson.loads(replace(tokenizer.config, guessed_roles=unwritten).to_file()) | wrapping.flags
        settings |= {
            "tokenizer_class": "GPT2Tokenizer",
            "add_prefix_space": False,
            "added_tokens_decoder": {
                str(token["id"]): {key: value for key, value in token.items() if key != "id"} for token in added
            },
        }
        files = {"vocab.json": vocab, "merges.txt": merges.encode(), configs.FILE_NAME: to_json(settings)}
        return Written(files, changes)


def contents(file: MainFile) -> tuple[dict[str, int], str]:
    """The vocabulary and the merges, given either file."""
    folder = file.folder
    if file.json:
        own_first = sorted(_VOCABULARY_OF, key=lambda merges: _VOCABULARY_OF[merges] != file.name)
        return file.json, folder.read(next(filter(folder.has, own_first), own_first[0])).decode()
    return parse_json(folder.read(_VOCABULARY_OF.get(file.name, "vocab.json")), "vocab.json"), file.data.decode()


def parse_merges(vocab: dict[str, int], merges_text: str) -> list[list[str]]:
    specs.check_ids(list(vocab.values()))
    merges = []
    for number, line in enumerate(merges_text.splitlines(), 1):
        if line.strip() and not (number == 1 and line.startswith("#version")):
            pair = line.split()
            if len(pair) != 2 or any(token not in vocab for token in (*pair, "".join(pair))):
                raise TokError(f"Line {number} of the merges is not two tokens that join to a third: {line[:60]!r}.")
            merges.append(pair)
    return merges


def _from_pair(vocab: dict[str, int], merges_text: str, pattern: str, specials: Mapping[str, int]) -> TokenizersBackend:
    """Neither file says which tokens are special: those that no merge builds and that look it are taken to be."""
    merges = parse_merges(vocab, merges_text)
    if "Ġ" not in vocab or any(pair[1].endswith("</w>") for pair in merges[:100]):
        raise TokError("This vocabulary is not byte-level in GPT-2's way. Use the model's tokenizer.json.")
    built = {"".join(pair) for pair in merges}
    implied = {token: i for token, i in vocab.items() if token not in built and _LOOKS_SPECIAL.fullmatch(token)}
    return TokenizersBackend.of(specs.byte_level_spec(vocab, merges, pattern, {**implied, **specials}))
