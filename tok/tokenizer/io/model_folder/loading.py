"""A model's folder means what transformers makes of it. A file that is named alone keeps its own library's meaning."""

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
from tok.tokenizer.io.formats import gpt2_pair, sentencepiece_model, word_pieces
from tok.tokenizer.io.formats.file_kind import FileKind
from tok.tokenizer.io.formats.tiktoken_ranks import TiktokenRanks
from tok.tokenizer.io.formats.tokenizer_json import TokenizerJson
from tok.tokenizer.io.model_folder import class_files
from tok.tokenizer.io.side_files import NotFollowed, SideFiles
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.transformers_classes import classes
from tok.tokenizer.transformers_classes import steps as class_steps
from tok.tokenizer.transformers_classes.classes import ModelClass

Opened = tuple[Backend, Config]

_VOCABULARIES = (gpt2_pair.Gpt2Pair, word_pieces.WordPieces)  # which do not say how to prepare text
_OF_TRANSFORMERS = (TokenizerJson, sentencepiece_model.SentencePieceModel, *_VOCABULARIES)
_NO_HINTS = RankFileOptions()


def read(kind: FileKind, file: MainFile, hints: RankFileOptions, name: str, *, is_bare: bool) -> Opened:
    if isinstance(kind, TiktokenRanks):
        return _ranks(kind, file, hints)
    if not isinstance(kind, _OF_TRANSFORMERS) or any(vars(hints).values()):
        return _by_itself(kind, file, hints)
    sides = SideFiles(file.folder)
    if is_bare:
        return _bare(kind, file, sides)
    try:
        return _with_side_files(kind, file, sides)
    except NotFollowed as reason:
        place, colon, revision = name.partition(":") if file.folder.trusted else (name, "", "")
        bare = f"{place.removesuffix(configs.FILE_NAME).rstrip('/') or '.'}/{file.name}{colon}{revision}"
        advice = Wording(f"{bare} with {opt('pattern')}") if kind.takes_hints else bare
        raise TokError(
            f"{quoted(reason)} To open the bare file, whose ids may not be the model's, give {quoted(advice)}."
        ) from None


def _ranks(kind: TiktokenRanks, file: MainFile, hints: RankFileOptions) -> Opened:
    """A rank file holds no added tokens, so it follows its folder even where it is named alone."""
    backend, sides = kind.read(file, hints), SideFiles(file.folder)
    config = kind.config(file, hints, backend)
    if not sides.names:
        return backend, config
    unplaced = [token for token in sides.named_without_ids() if token not in backend.vocab]
    if unplaced and sides.names_own_code:
        raise TokError(
            f"Only its own code, which Tok does not run, has the ids of {listed(unplaced, 4)}. "
            f"Give each as {opt('special', {'TOKEN': 'ID'})}."
        )
    defaults = config.to_dict() if hints.preset else {}
    return _configured(
        TokenizersBackend.of(sides.with_added_tokens(backend.spec, sides.settings)), defaults | sides.settings
    )


def _bare(kind: FileKind, file: MainFile, sides: SideFiles) -> Opened:
    with suppress(NotFollowed):
        if isinstance(kind, TokenizerJson):
            if (opened := _with_side_files(kind, file, sides))[0].data is file.data:
                return opened
        elif isinstance(kind, _VOCABULARIES) and sides.owner not in (None, classes.GPT2, classes.ROBERTA):
            return _with_side_files(kind, file, sides)  # only the class gives it a meaning
    if sides.names:
        progress.warn(
            f"{file.name} is read on its own, without {listed(sides.names)}, which may change the model's ids. "
            "To use them all, give the folder."
        )
    if owner := _class_by_look(kind, file):
        return _of_class(owner, file, SideFiles(_alone(file).folder))
    return _by_itself(kind, file)


def _with_side_files(kind: FileKind, file: MainFile, sides: SideFiles) -> Opened:
    if isinstance(kind, TokenizerJson):
        backend, config = _completed(kind.read(file, _NO_HINTS), sides, sides.owner)
        backend.rebuilt_by_transformers = partial(class_files.rebuilt, backend.spec, sides)
        return backend, config
    sides.check_followed()
    if isinstance(owner := sides.owner or _class_by_look(kind, file), ModelClass):
        if file.name != owner.file and file.folder.has(owner.file):
            file = MainFile(file.folder, owner.file, file.folder.read(owner.file))
        elif owner.file not in kind.main_files:
            raise NotFollowed(f"Its class reads {owner.file}, which is not there.")
        return _of_class(owner, file, sides)
    if not sides.names:
        return _by_itself(kind, file)
    if file.name != classes.LLAMA.file and sides.stored.get("tokenizer_class"):
        raise NotFollowed("Its class reads tokenizer.json, which is not there.")
    if isinstance(kind, word_pieces.WordPieces) and "do_lower_case" in sides.settings:
        return _of_class(classes.BERT, file, sides)
    if isinstance(kind, _VOCABULARIES):
        return _completed(kind.read(_alone(file), _NO_HINTS), sides, replace(classes.GPT2, roles={}))
    spec = class_files.generic(sentencepiece_model.opened(file), sides)
    return _configured(TokenizersBackend.of(spec), sides.settings) if spec else _by_itself(kind, file)


def _by_itself(kind: FileKind, file: MainFile, hints: RankFileOptions = _NO_HINTS) -> Opened:
    backend = kind.read(file, hints)
    return backend, kind.config(file, hints, backend)


def _alone(file: MainFile) -> MainFile:
    return MainFile(replace(file.folder, has_side_files=False), file.name, file.data)


def _completed(
    backend: TokenizersBackend, sides: SideFiles, owner: ModelClass | str | None
) -> tuple[TokenizersBackend, Config]:
    """With what only the side files say. Where that is nothing, the file stays as it is, byte for byte."""
    spec, settings = backend.spec, sides.settings
    # Byte-level models often name Llama's class, and transformers then ignores it too.
    if isinstance(owner, ModelClass) and _is_of(owner, backend):
        spec, settings = class_files.with_stated_settings(spec, owner, sides), sides.settings_for(owner)
    if sides.names:
        spec = sides.with_added_tokens(spec, settings)
    if spec is not backend.spec:
        backend = TokenizersBackend.of(spec)
    return backend, Config.read(settings, backend.vocab, backend.special_tokens)


def _is_of(owner: ModelClass, backend: TokenizersBackend) -> bool:
    spells_bytes = "ByteLevel" in specs.step_types(backend.spec.get("pre_tokenizer"))
    return owner.model["type"] == backend.model_type and spells_bytes == (owner.file == "vocab.json")


def _class_by_look(kind: FileKind, file: MainFile) -> ModelClass | None:
    """For a vocab.json that is plainly wav2vec2's or CLIP's."""
    if not isinstance(kind, gpt2_pair.Gpt2Pair):
        return None
    if "|" in file.json and "Ġ" not in file.json and not file.folder.has("merges.txt"):
        return classes.WAV2VEC2
    is_clip = {"<|startoftext|>", f"a{class_steps.END_OF_WORD}"} <= gpt2_pair.contents(file)[0].keys()
    return classes.CLIP if is_clip else None


def _of_class(owner: ModelClass, file: MainFile, sides: SideFiles) -> Opened:
    settings = sides.settings_for(owner)
    return _configured(TokenizersBackend.of(class_files.built(owner, file, sides, settings)), settings)


def _configured(backend: Backend, settings: class_files.Settings) -> Opened:
    return backend, Config.read(settings, backend.vocab, backend.special_tokens)
