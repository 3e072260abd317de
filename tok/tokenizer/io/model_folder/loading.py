"""Deciding how far a folder's side files apply to its main file.

A model's folder means what transformers makes of it. A bare file, which the user names alone, keeps the meaning that
its own library gives it.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from tok.base import progress
from tok.base.errors import TokError, listed
from tok.base.messages import Wording, opt, quoted
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer import config as configs
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.io.folder import MainFile
from tok.tokenizer.io.formats.bert_vocab import BertVocab
from tok.tokenizer.io.formats.file_kind import FileKind
from tok.tokenizer.io.formats.gpt2_pair import Gpt2Pair, read_pair
from tok.tokenizer.io.formats.sentencepiece_model import SentencePieceModel, open_model
from tok.tokenizer.io.formats.tiktoken_ranks import TiktokenRanks
from tok.tokenizer.io.formats.tokenizer_json import TokenizerJson
from tok.tokenizer.io.model_folder import building
from tok.tokenizer.io.side_files import NotFollowed, SideFiles
from tok.tokenizer.transformers_classes import classes
from tok.tokenizer.transformers_classes.classes import ModelClass
from tok.tokenizer.transformers_classes.steps import END_OF_WORD, Settings

Opened = tuple[Backend, Config]

_VOCABULARY_ONLY = (Gpt2Pair, BertVocab)  # These files do not say how to prepare text.
_READ_BY_TRANSFORMERS = (TokenizerJson, SentencePieceModel, *_VOCABULARY_ONLY)
_NO_HINTS = RankFileOptions()


def read(kind: FileKind, file: MainFile, hints: RankFileOptions, name: str, *, is_bare: bool) -> Opened:
    """Open a main file with the side files that apply to it. `name` is what the user typed."""
    if isinstance(kind, TiktokenRanks):
        return _open_ranks(kind, file, hints)
    if not isinstance(kind, _READ_BY_TRANSFORMERS) or any(vars(hints).values()):
        return _open_as_its_kind(kind, file, hints)
    side_files = SideFiles(file.folder)
    if is_bare:
        return _open_bare(kind, file, side_files)
    try:
        return _open_as_transformers(kind, file, side_files)
    except NotFollowed as reason:
        bare = _name_of_bare_file(name, file)
        advice = Wording(f"{bare} with {opt('pattern')}") if kind.takes_hints else bare
        raise TokError(
            f"{quoted(reason)} To open the bare file, whose ids may not be the model's, give {quoted(advice)}."
        ) from None


def _open_as_its_kind(kind: FileKind, file: MainFile, hints: RankFileOptions = _NO_HINTS) -> Opened:
    backend = kind.read(file, hints)
    return backend, kind.config(file, hints, backend)


def _open_ranks(kind: TiktokenRanks, file: MainFile, hints: RankFileOptions) -> Opened:
    """Open a rank file. It holds no added tokens, so it takes those of its folder even if it is bare."""
    backend = kind.read(file, hints)
    config = kind.config(file, hints, backend)
    side_files = SideFiles(file.folder)
    if not side_files.file_names:
        return backend, config
    without_ids = [token for token in side_files.tokens_without_ids() if token not in backend.vocab]
    if without_ids and side_files.has_custom_code:
        raise TokError(
            f"Only its own code, which Tok does not run, has the ids of {listed(without_ids, 4)}. "
            f"Give each as {opt('special', {'TOKEN': 'ID'})}."
        )
    spec = side_files.with_added_tokens(backend.spec, side_files.settings)
    preset_settings = config.to_dict() if hints.preset else {}
    return _with_config(TokenizersBackend.of(spec), preset_settings | side_files.settings)


def _open_bare(kind: FileKind, file: MainFile, side_files: SideFiles) -> Opened:
    with suppress(NotFollowed):
        if isinstance(kind, TokenizerJson):
            backend, config = _open_as_transformers(kind, file, side_files)
            if backend.data is file.data:  # The side files change no ids, so there is nothing to warn of.
                return backend, config
        elif isinstance(kind, _VOCABULARY_ONLY) and side_files.followed_class not in (
            None,
            classes.GPT2,
            classes.ROBERTA,
        ):
            return _open_as_transformers(kind, file, side_files)  # Only its class gives such a file a meaning.
    if side_files.file_names:
        progress.warn(
            f"{file.name} is read on its own, without {listed(side_files.file_names)}, which may change the model's "
            "ids. To use them all, give the folder."
        )
    if model_class := _class_from_content(kind, file):
        return _open_with_class(model_class, file, SideFiles(_without_side_files(file).folder))
    return _open_as_its_kind(kind, file)


def _open_as_transformers(kind: FileKind, file: MainFile, side_files: SideFiles) -> Opened:
    if isinstance(kind, TokenizerJson):
        backend, config = _apply_side_files(kind.read(file, _NO_HINTS), side_files, side_files.followed_class)
        backend.rebuilt_by_transformers = partial(building.rebuilt_by_transformers, backend.spec, side_files)
        return backend, config

    side_files.check_can_follow()
    model_class = side_files.followed_class or _class_from_content(kind, file)
    if isinstance(model_class, ModelClass):
        return _open_with_class(model_class, _file_read_by(model_class, kind, file), side_files)
    if not side_files.file_names:
        return _open_as_its_kind(kind, file)

    # The folder has side files, and transformers would use its generic class.
    if file.name != classes.LLAMA.file and side_files.stored.get("tokenizer_class"):
        raise NotFollowed("Its class reads tokenizer.json, which is not there.")
    if isinstance(kind, BertVocab) and "do_lower_case" in side_files.settings:
        return _open_with_class(classes.BERT, file, side_files)
    if isinstance(kind, _VOCABULARY_ONLY):
        backend = kind.read(_without_side_files(file), _NO_HINTS)
        return _apply_side_files(backend, side_files, replace(classes.GPT2, roles={}))
    if spec := building.spec_without_class(open_model(file), side_files):
        return _with_config(TokenizersBackend.of(spec), side_files.settings)
    return _open_as_its_kind(kind, file)


def _open_with_class(model_class: ModelClass, file: MainFile, side_files: SideFiles) -> Opened:
    settings = side_files.settings_for(model_class)
    spec = building.spec_of_class(model_class, file, side_files, settings)
    return _with_config(TokenizersBackend.of(spec), settings)


def _apply_side_files(
    backend: TokenizersBackend, side_files: SideFiles, model_class: ModelClass | str | None
) -> tuple[TokenizersBackend, Config]:
    """Add what only the side files say. If that is nothing, the backend stays as it is, byte for byte."""
    spec = backend.spec
    settings = side_files.settings
    if isinstance(model_class, ModelClass) and _is_made_for(model_class, backend):
        spec = building.with_stated_settings(spec, model_class, side_files)
        settings = side_files.settings_for(model_class)
    if side_files.file_names:
        spec = side_files.with_added_tokens(spec, settings)
    if spec is not backend.spec:
        backend = TokenizersBackend.of(spec)
    return backend, Config.read(settings, backend.vocab, backend.special_tokens)


def _is_made_for(model_class: ModelClass, backend: TokenizersBackend) -> bool:
    """Say whether a class fits the file. Byte-level models often name Llama's, which transformers then ignores."""
    is_byte_level_class = model_class.file == "vocab.json"
    return model_class.model["type"] == backend.model_type and is_byte_level_class == backend.has_byte_level_step


def _class_from_content(kind: FileKind, file: MainFile) -> ModelClass | None:
    """Recognise a `vocab.json` that is plainly wav2vec2's or CLIP's."""
    if not isinstance(kind, Gpt2Pair):
        return None
    if "|" in file.json and "Ġ" not in file.json and not file.folder.has("merges.txt"):
        return classes.WAV2VEC2
    vocab, _ = read_pair(file)
    if "<|startoftext|>" in vocab and f"a{END_OF_WORD}" in vocab:
        return classes.CLIP
    return None


def _file_read_by(model_class: ModelClass, kind: FileKind, file: MainFile) -> MainFile:
    """Return the folder's file that the class reads, which need not be the one that Tok found first."""
    if file.name != model_class.file and file.folder.has(model_class.file):
        return MainFile(file.folder, model_class.file, file.folder.read(model_class.file))
    if model_class.file not in kind.main_files:
        raise NotFollowed(f"Its class reads {model_class.file}, which is not there.")
    return file


def _without_side_files(file: MainFile) -> MainFile:
    return MainFile(replace(file.folder, has_side_files=False), file.name, file.data)


def _name_of_bare_file(name: str, file: MainFile) -> str:
    """Return what to type in place of the folder's name. In a name on the Hub, the revision stays at the end."""
    place, colon, revision = name.partition(":") if file.folder.trusted else (name, "", "")
    folder = place.removesuffix(configs.FILE_NAME).rstrip("/") or "."
    return f"{folder}/{file.name}{colon}{revision}"


def _with_config(backend: Backend, settings: Settings) -> Opened:
    return backend, Config.read(settings, backend.vocab, backend.special_tokens)
