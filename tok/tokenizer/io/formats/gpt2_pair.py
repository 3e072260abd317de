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
from tok.tokenizer.config import Config
from tok.tokenizer.io.folder import ADDED_TOKENS_FILE, MainFile
from tok.tokenizer.io.formats.file_kind import (
    FileKind,
    Written,
    conversion_changes,
    reasons_not_plain,
    require_byte_level,
)
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.transformers_classes import classes
from tok.tokenizer.wrapping import Wrapping

_VOCAB_FILE_OF = {"merges.txt": "vocab.json", "vocab.bpe": "encoder.json"}  # by the name of the merges' file
_CLASSES_WITH_GPT2_PATTERN = ("GPT2", "Roberta", "Bart", "PreTrained", "CodeGen", "Longformer")
_LOOKS_SPECIAL = re.compile(r"<.+>|\[.+\]")


class Gpt2Pair(FileKind):
    description = "vocab.json and merges.txt"
    main_files = tuple(_VOCAB_FILE_OF.values())
    side_files = tuple(_VOCAB_FILE_OF)
    target = "gpt2"
    takes_hints = True

    def recognises(self, file: MainFile) -> bool:
        is_vocab = bool(file.json) and all(isinstance(value, int) for value in file.json.values())
        is_merges = file.name in _VOCAB_FILE_OF or file.data.startswith(b"#version")
        return is_vocab or is_merges

    def read(self, file: MainFile, hints: RankFileOptions) -> TokenizersBackend:
        settings = file.folder.settings()
        vocab, merges_text = read_pair(file)
        class_name = settings.get("tokenizer_class") or "GPT2"
        if hints.preset or not (hints.pattern or class_name.startswith(_CLASSES_WITH_GPT2_PATTERN)):
            raise TokError(
                f"vocab.json and merges.txt take no preset, and those of a {class_name} need a {opt('pattern')}."
            )
        stated = {entry["content"]: int(key) for key, entry in settings.get("added_tokens_decoder", {}).items()}
        special_tokens = {**file.folder.json(ADDED_TOKENS_FILE), **stated, **(hints.special or {})}
        pattern = patterns.resolve(hints.pattern or "gpt2")
        return TokenizersBackend.of(_spec_from_pair(vocab, merges_text, pattern, special_tokens))

    def write(self, tokenizer: Tokenizer, backend: TokenizersBackend) -> Written:
        require_byte_level(backend)
        tokens = backend.token_strings
        lines = [f"{tokens[left]} {tokens[right]}\n" for left, right, _ in backend.bpe.merges.tolist()]
        merges_text = "#version: 0.2\n" + "".join(lines)
        vocab_json = orjson.dumps(backend.vocab)
        wrapping = Wrapping.of(backend, tokenizer.config)
        files = {
            "vocab.json": vocab_json,
            "merges.txt": merges_text.encode(),
            configs.FILE_NAME: _settings_file(backend, tokenizer.config, wrapping),
        }

        spec = _spec_from_pair(orjson.loads(vocab_json), merges_text, patterns.NAMED["gpt2"], backend.special_tokens)
        reloaded = TokenizersBackend.of(spec | {"added_tokens": backend.spec["added_tokens"]})
        changes = conversion_changes(backend, reloaded.encode, _known_changes(backend))
        return Written(files, changes + wrapping.changes_as_flags(backend, tokenizer.config))


def read_pair(file: MainFile) -> tuple[dict[str, int], str]:
    """Return the vocabulary and the text of the merges, given either file."""
    folder = file.folder
    if not file.json:  # This is the merges' file.
        vocab_file = _VOCAB_FILE_OF.get(file.name, "vocab.json")
        return parse_json(folder.read(vocab_file), "vocab.json"), file.data.decode()
    matching_first = sorted(_VOCAB_FILE_OF, key=lambda merges_file: _VOCAB_FILE_OF[merges_file] != file.name)
    merges_file = next(filter(folder.has, matching_first), matching_first[0])
    return file.json, folder.read(merges_file).decode()


def parse_merges(vocab: dict[str, int], merges_text: str) -> list[list[str]]:
    specs.check_ids(list(vocab.values()))
    merges = []
    for number, line in enumerate(merges_text.splitlines(), 1):
        pair = line.split()
        is_header = number == 1 and line.startswith("#version")
        if not pair or is_header:
            continue
        if len(pair) != 2 or any(token not in vocab for token in (*pair, "".join(pair))):
            raise TokError(f"Line {number} of the merges is not two tokens that join to a third: {line[:60]!r}.")
        merges.append(pair)
    return merges


def _spec_from_pair(
    vocab: dict[str, int], merges_text: str, pattern: str, special_tokens: Mapping[str, int]
) -> specs.Spec:
    merges = parse_merges(vocab, merges_text)
    if "Ġ" not in vocab or any(right.endswith("</w>") for _, right in merges[:100]):
        raise TokError("This vocabulary is not byte-level in GPT-2's way. Use the model's tokenizer.json.")
    # Neither file says which tokens are special, so those that look special and that no merge builds are taken to be.
    built = {left + right for left, right in merges}
    implied = {token: vocab[token] for token in vocab if token not in built and _LOOKS_SPECIAL.fullmatch(token)}
    return building.byte_level_spec(vocab, merges, pattern, {**implied, **special_tokens})


def _known_changes(backend: TokenizersBackend) -> list[str]:
    """Return the reasons why the pair would give other ids, as far as they are known before any text is tried."""
    reasons = reasons_not_plain(backend)
    if ordinary := [token for token in backend.added_tokens if token not in backend.special_tokens]:
        reasons.append(f"it has added tokens that are not special, for example {ordinary[0]!r}.")
    if backend.pattern != patterns.NAMED["gpt2"]:
        reasons.append("readers of those files assume GPT-2's pattern, and it has another.")
    if backend.bpe.ignore_merges and len(backend.bpe.irregular):
        example = backend.token_strings[backend.bpe.irregular[0]]
        reasons.append(f"some tokens are found only whole, for example {example!r}.")
    return reasons


def _settings_file(backend: TokenizersBackend, config: Config, wrapping: Wrapping) -> bytes:
    # GPT-2's class would give a missing role to its own token, and add that token. So even guesses are written.
    unwritten_roles = tuple(role for role in config.guessed_roles if role not in classes.GPT2.roles)
    settings = orjson.loads(replace(config, guessed_roles=unwritten_roles).to_file())
    added_tokens = {
        str(token["id"]): {key: value for key, value in token.items() if key != "id"}
        for token in backend.spec["added_tokens"]
    }
    settings |= wrapping.flags
    settings |= {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": False, "added_tokens_decoder": added_tokens}
    return to_json(settings)
