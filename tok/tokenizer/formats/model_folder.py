"""A model's folder means what transformers makes of it. A file that is named alone keeps its own library's meaning."""

from contextlib import suppress
from dataclasses import replace

from tok.base import progress
from tok.base.errors import TokError, listed
from tok.options.groups import RankFileOptions
from tok.tokenizer.config import Config
from tok.tokenizer.families.family import Family
from tok.tokenizer.families.json_family import JsonFamily
from tok.tokenizer.formats import class_files, gpt2_pair, sentencepiece_model, word_pieces
from tok.tokenizer.formats.file_kind import FileKind, MainFile
from tok.tokenizer.formats.side_files import SideFiles
from tok.tokenizer.formats.tokenizer_json import TokenizerJson
from tok.tokenizer.hf import class_steps, classes
from tok.tokenizer.hf import spec as specs
from tok.tokenizer.hf.classes import ModelClass

Opened = tuple[Family, Config]

_VOCABULARIES = (gpt2_pair.Gpt2Pair, word_pieces.WordPieces)  # which do not say how to prepare text


def read(kind: FileKind, file: MainFile, hints: RankFileOptions, name: str, *, is_bare: bool) -> Opened:
    def by_itself() -> Opened:
        family = kind.read(file, hints)
        return family, kind.config(file, hints, family)

    is_transformers = isinstance(kind, (TokenizerJson, sentencepiece_model.SentencePieceModel, *_VOCABULARIES))
    if not is_transformers or any(vars(hints).values()):
        return by_itself()
    sides = SideFiles(file.folder)
    if isinstance(kind, TokenizerJson):
        family = kind.read(file, hints)
        if not is_bare:
            return _completed(family, sides, sides.owner)
        with suppress(TokError):
            if _completed(family, sides, sides.owner)[0] is family:
                return family, kind.config(file, hints, family)
        _say_that_it_is_bare(file, sides)
        return family, kind.config(file, hints, family)
    why_not, owner = sides.why_not_followed(), sides.owner
    if is_bare and (why_not or not isinstance(kind, _VOCABULARIES) or owner in (classes.GPT2, classes.ROBERTA)):
        _say_that_it_is_bare(file, sides)
        return _by_its_look(kind, file, SideFiles(replace(file.folder, has_side_files=False))) or by_itself()
    if why_not:
        raise _refusal(why_not, kind, file, name)
    if isinstance(owner, ModelClass):
        if not is_bare and file.name != owner.file and file.folder.has(owner.file):
            file = MainFile(file.folder, owner.file, file.folder.read(owner.file))
        elif owner.file.rpartition(".")[2] not in {usual.rpartition(".")[2] for usual in kind.main_files}:
            raise _refusal(f"Its class reads {owner.file}, which is not there.", kind, file, name)
        return _of_class(owner, file, sides)
    if found := _by_its_look(kind, file, sides):
        return found
    if not sides.names:
        return by_itself()
    if isinstance(kind, word_pieces.WordPieces) and "do_lower_case" in sides.settings:
        return _of_class(classes.BERT, file, sides)
    if isinstance(kind, _VOCABULARIES):
        alone = replace(file, folder=replace(file.folder, has_side_files=False))
        return _completed(kind.read(alone, hints), sides, replace(classes.GPT2, roles={}))
    if file.name != "tokenizer.model" and sides.stored.get("tokenizer_class"):
        raise _refusal("Its class reads tokenizer.json, which is not there.", kind, file, name)
    spec = class_files.generic(sentencepiece_model.opened(file), sides)
    return _configured(JsonFamily.of(spec), sides.settings) if spec else by_itself()


def _completed(family: JsonFamily, sides: SideFiles, owner: ModelClass | str | None) -> Opened:
    """With what only the side files say. Where that is nothing, the file stays as it is, byte for byte."""
    spec, settings = family.spec, sides.settings
    # Byte-level models often name Llama's class, and transformers then ignores it too.
    if isinstance(owner, ModelClass) and _is_of(owner, family):
        spec, settings = class_files.with_stated_settings(spec, owner, sides), sides.settings_for(owner)
    if sides.names:
        spec = sides.with_added_tokens(spec, settings)
    return _configured(family if spec is family.spec else JsonFamily.of(spec), settings)


def _is_of(owner: ModelClass, family: JsonFamily) -> bool:
    spells_bytes = "ByteLevel" in specs.step_types(family.spec.get("pre_tokenizer"))
    return owner.model["type"] == family.model_type and spells_bytes == (owner.file == "vocab.json")


def _by_its_look(kind: FileKind, file: MainFile, sides: SideFiles) -> Opened | None:
    """A vocabulary of no stated class, which is plainly CLIP's or wav2vec2's."""
    if not isinstance(kind, gpt2_pair.Gpt2Pair):
        return None
    if "|" in file.json and "Ġ" not in file.json and not file.folder.has("merges.txt"):
        owner = classes.WAV2VEC2
    elif {"<|startoftext|>", f"a{class_steps.END_OF_WORD}"} <= gpt2_pair.contents(file)[0].keys():
        owner = classes.CLIP
    else:
        return None
    return _of_class(owner, file, sides)


def _of_class(owner: ModelClass, file: MainFile, sides: SideFiles) -> Opened:
    settings = sides.settings_for(owner)
    return _configured(JsonFamily.of(class_files.built(owner, file, sides, settings)), settings)


def _configured(family: Family, settings: class_files.Settings) -> Opened:
    return family, Config.read(settings, family.vocab, family.specials)


def _say_that_it_is_bare(file: MainFile, sides: SideFiles) -> None:
    if sides.names:
        progress.warn(
            f"{file.name} is read as a bare file. With {listed(sides.names)} beside it, its model may use other ids. "
            "For those, give the folder."
        )


def _refusal(reason: str, kind: FileKind, file: MainFile, name: str) -> TokError:
    needs = " with --pattern" if kind.takes_hints else ""
    place, colon, revision = name.rpartition(":") if file.folder.trusted and ":" in name else (name, "", "")
    bare = f"{place.removesuffix('/tokenizer_config.json').rstrip('/')}/{file.name}{colon}{revision}"
    return TokError(f"{reason} To open the bare file, whose ids may not be the model's, give {bare}{needs}.")
