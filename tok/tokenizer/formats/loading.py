"""Opens a tokenizer file or folder, recognising each kind by its content."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from tok.base import limits, progress
from tok.base.errors import TokError, explain_os_errors, listed
from tok.base.files import check_version, digest, parse_json, write_file
from tok.base.ownership import RECORD_FILE
from tok.base.paths import cache, permitted
from tok.base.placement import settle
from tok.base.units import short
from tok.pieces import patterns
from tok.tokenizer import config as configs
from tok.tokenizer import folders, presets
from tok.tokenizer.config import Config
from tok.tokenizer.families.json_family import ByteFamily, Family, JsonFamily, SentencePieceFamily
from tok.tokenizer.formats import gpt2_pair, tiktoken_ranks
from tok.tokenizer.tokenizer import RECORD_VERSION, Tokenizer

RANK_SETTINGS_FILE = "tiktoken.json"
MAIN_FILES = (  # the first that a folder has is its tokenizer
    *("tokenizer.json", "tokenizer.tiktoken", "tekken.json", "tokenizer.model", "spiece.model"),
    *("sentencepiece.bpe.model", "vocab.json", "encoder.json", "vocab.txt"),
)
SIDE_FILES = (configs.FILE_NAME, "special_tokens_map.json", "chat_template.jinja", "added_tokens.json", "merges.txt")

_MERGES_FILES = {"merges.txt": "vocab.json", "vocab.bpe": "encoder.json"}
_GPT2_CLASSES = ("GPT2", "Roberta", "Bart", "PreTrained", "CodeGen", "Longformer")
_CACHE_LAYOUT = 1


@dataclass(frozen=True)
class Hints:
    """What a rank file, or GPT-2's pair of files, does not say about itself."""

    preset: str | None = None
    pattern: str | None = None
    specials: Mapping[str, int] = field(default_factory=dict)

    def refuse_for(self, what: str) -> None:
        if self != Hints():
            raise TokError(
                f"--preset, --pattern and --special are for rank files. {what} has its own pattern and specials."
            )


@explain_os_errors()
def load_path(path: Path, name: str, hints: Hints, *, trusted: bool = False) -> Tokenizer:
    """`trusted` is for Tok's own downloads, which may lie outside a data root."""
    folder = _Folder(path if path.is_dir() else path.parent, trusted)
    settle(folder.path)
    try:
        names_folder = path.is_dir() or path.name in (configs.FILE_NAME, RANK_SETTINGS_FILE)
        main = folder.main_file() if names_folder else path.name
        if main not in (*MAIN_FILES, *_MERGES_FILES, configs.FILE_NAME) and not path.is_dir():
            folder.has_side_files = False  # they would describe some other tokenizer
        family, preset_config = _read_family(folder, main, hints)
        config = preset_config or Config.read(folder.settings(family), family.vocab, family.specials)
        record = folder.json(RECORD_FILE)
    except TokError as error:
        raise TokError(f"Cannot open the tokenizer {path}. {error}") from None
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise TokError(f"Cannot open the tokenizer {path}. It is damaged ({type(error).__name__}: {error}).") from None
    if "special_ids" not in record:  # some other program's training.json
        return Tokenizer(family, config, name)
    check_version(record, RECORD_VERSION, folder.path / RECORD_FILE)
    extras = {folders.ID_MAP_FILE: folder.read(folders.ID_MAP_FILE)} if folder.has(folders.ID_MAP_FILE) else {}
    return Tokenizer(family, config, name, record, extras)


def remembered(key: object, build: Callable[[], JsonFamily]) -> JsonFamily:
    """Working out a large vocabulary's merges takes seconds, so the result is cached by what it was made from."""
    path = cache() / "tokenizers" / f"{digest(_CACHE_LAYOUT, key)}.json"
    if path.exists():
        return JsonFamily(path.read_bytes())
    progress.report("Working out the merges")
    family = build()
    try:
        write_file(path, family.data)
    except OSError as error:
        progress.note(f"The tokenizer could not be cached: {error}.")
    return family


@dataclass
class _Folder:
    path: Path
    trusted: bool
    has_side_files: bool = True

    def has(self, name: str) -> bool:
        return (self.path / name).is_file()

    def read(self, name: str) -> bytes:
        path = self.path / name if self.trusted else permitted(self.path / name)
        if not path.is_file():
            raise TokError(f"There is no file {name}.")
        if path.stat().st_size > limits.TOKENIZER_FILE_BYTES:
            raise TokError(f"{name} is over {short(limits.TOKENIZER_FILE_BYTES, 'B')}, the limit for tokenizer files.")
        return path.read_bytes()

    def json(self, name: str, *, always: bool = False) -> dict[str, Any]:
        return dict(parse_json(self.read(name), name)) if (self.has_side_files or always) and self.has(name) else {}

    def main_file(self) -> str:
        if self.json(configs.FILE_NAME).get("tokenizer_class") == ByteFamily.CLASS_NAME:
            return configs.FILE_NAME
        if name := next(filter(self.has, MAIN_FILES), None):
            return name
        others = [path.name for glob in ("*.tiktoken", "*tekken*.json", "*.model*") for path in self.path.glob(glob)]
        if len(others) == 1:
            return others[0]
        raise TokError(f"The folder has none of {listed(MAIN_FILES)}. Give the path of the tokenizer's file.")

    def settings(self, family: Family | None = None) -> dict[str, Any]:
        if isinstance(family, ByteFamily):
            return family.settings
        settings = {
            **self.json(RANK_SETTINGS_FILE),
            **self.json(configs.FILE_NAME),
            **self.json("special_tokens_map.json"),
        }
        if self.has_side_files and self.has("chat_template.jinja"):
            settings["chat_template"] = self.read("chat_template.jinja").decode("utf-8-sig")
        return settings


def _read_family(folder: _Folder, name: str, hints: Hints) -> tuple[Family, Config | None]:
    data = folder.read(name)
    if tiktoken_ranks.looks_like_ranks(data):
        return _read_ranks(data, folder, hints)
    if name in _MERGES_FILES or data.startswith(b"#version"):
        return _read_pair(
            parse_json(folder.read(_MERGES_FILES.get(name, "vocab.json")), "vocab.json"), data, folder, hints
        ), None
    if data.startswith(b"version https://git-lfs"):
        raise TokError(f"{name} is a Git LFS pointer and not the file itself. Run `git lfs pull`.")
    if data.removeprefix(b"\xef\xbb\xbf").lstrip()[:1] != b"{":
        hints.refuse_for("A SentencePiece model")
        return _read_sentencepiece(data, name), None
    content, settings = parse_json(data, name), folder.settings()
    if isinstance(content.get("model"), dict):
        hints.refuse_for("A tokenizer.json")
        return JsonFamily(data.removeprefix(b"\xef\xbb\xbf"), content), None
    if isinstance(content.get("config"), dict):
        hints.refuse_for("A tekken.json")
        return remembered(hashlib.sha256(data).hexdigest(), lambda: gpt2_pair.from_tekken(content)), None
    if settings.get("tokenizer_class") == ByteFamily.CLASS_NAME:
        hints.refuse_for("The byte tokenizer")
        names = {role: configs.token_name(settings.get(role)) for role in configs.ROLES}
        return ByteFamily(orjson.dumps({**settings, **names})), None
    merges = next(filter(folder.has, _MERGES_FILES), None)
    if merges is None or not all(isinstance(value, int) for value in content.values()):
        raise TokError(f"{name} has no `model` or `config`, and is not a vocabulary with a merges.txt beside it.")
    return _read_pair(content, folder.read(merges), folder, hints), None


def _read_ranks(data: bytes, folder: _Folder, hints: Hints) -> tuple[Family, Config | None]:
    stored = folder.json(RANK_SETTINGS_FILE, always=True)
    check_version({"version": 1, **stored}, RECORD_VERSION, RANK_SETTINGS_FILE)
    preset = presets.choose(presets.RANK_PRESETS, hints.preset) if hints.preset else None
    pattern = hints.pattern or (preset.pattern if preset else stored.get("pattern"))
    if not pattern:
        raise TokError(
            "A rank file does not say how to split text, and a guess would give wrong ids. "
            f"Import it with `tok convert`, giving --preset ({listed(presets.RANK_PRESETS)}) "
            f"or --pattern ({listed(patterns.NAMED)} or a regular expression)."
        )

    def build() -> JsonFamily:
        parsed = tiktoken_ranks.parse_ranks(data)
        if preset and preset.rank_limit:
            parsed = {token: rank for token, rank in parsed.items() if rank < preset.rank_limit}
        specials = preset.specials(len(parsed)) if preset else stored.get("special_tokens", {})
        return gpt2_pair.from_ranks(parsed, patterns.resolve(pattern), {**specials, **hints.specials})

    family = remembered((hashlib.sha256(data).hexdigest(), hints, stored), build)
    return family, preset.config if preset else None


def _read_pair(vocab: dict[str, int], merges: bytes, folder: _Folder, hints: Hints) -> Family:
    settings = folder.settings()
    owner = settings.get("tokenizer_class") or "GPT2"
    if hints.preset or not (hints.pattern or owner.startswith(_GPT2_CLASSES)):
        raise TokError(f"vocab.json and merges.txt take no preset, and those of a {owner} need a --pattern.")
    added = {entry["content"]: int(token_id) for token_id, entry in settings.get("added_tokens_decoder", {}).items()}
    specials = {**folder.json("added_tokens.json"), **added, **hints.specials}
    return gpt2_pair.from_gpt2_pair(
        vocab, merges.decode("utf-8-sig"), patterns.resolve(hints.pattern or "gpt2"), specials
    )


def _read_sentencepiece(data: bytes, name: str) -> Family:
    try:
        if data:
            return SentencePieceFamily(data)
    except (RuntimeError, OSError, ValueError):
        pass
    raise TokError(
        f"The content of {name} is not that of a tokenizer: it is no JSON, rank file or SentencePiece model."
    )
