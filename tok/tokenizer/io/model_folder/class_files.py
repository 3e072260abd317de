"""A `tokenizer.json`'s content, built from a model's older files as its class in transformers builds it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tok.base.errors import TokError
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend
from tok.tokenizer.config import token_name
from tok.tokenizer.io.folder import MainFile
from tok.tokenizer.io.formats import gpt2_pair, sentencepiece_model, word_pieces
from tok.tokenizer.io.side_files import LISTS, SideFiles
from tok.tokenizer.tokenizer_json import from_sentencepiece as scored_pieces
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.from_sentencepiece import CONTROL, USER_DEFINED, ScoredPieces
from tok.tokenizer.transformers_classes import classes
from tok.tokenizer.transformers_classes import steps as class_steps
from tok.tokenizer.transformers_classes.classes import ModelClass

Settings = Mapping[str, Any]


def built(owner: ModelClass, file: MainFile, sides: SideFiles, settings: Settings) -> specs.Spec:
    model, charsmap, unknown = dict(owner.model), [], token_name(settings.get("unk_token"))
    added: list[dict[str, Any]] = []
    if owner.file == "vocab.txt":
        model["vocab"] = word_pieces.vocabulary(file.data)
    elif owner is classes.WAV2VEC2:
        model |= {"vocab": file.json, "merges": []}
        flags = {"lstrip": True, "rstrip": True}
        roles = {token_name(settings[role]) for role in owner.roles}
        longer = {token: i for token, i in file.json.items() if len(token) > 1}
        added = [specs.added_token(token, i) | flags | {"special": token in roles} for token, i in longer.items()]
    elif owner.file == "vocab.json":
        model["vocab"], merges = gpt2_pair.contents(file)
        model["merges"] = gpt2_pair.parse_merges(model["vocab"], merges)
    else:
        pieces = sentencepiece_model.pieces_of(sentencepiece_model.opened(file))
        charsmap = scored_pieces.precompiled(pieces.charsmap)
        model, added = _from_pieces(owner, pieces, settings, has_own_list=any(key in sides.stored for key in LISTS))
    vocab = specs.model_vocab({"model": model})
    specs.check_ids(list(vocab.values()))
    if "unk_token" in model or model["type"] == "Unigram":
        if unknown not in vocab:
            raise TokError(f"Its unknown token, {unknown!r}, is not in {file.name}.")
        model |= {"unk_token": unknown} if "unk_token" in model else {"unk_id": vocab[unknown or ""]}
    spec = specs.assembled(model, *owner.steps({**settings, "charsmap": charsmap, "vocab": vocab}))
    return _wrapping(sides.with_added_tokens(spec | {"added_tokens": added}, settings), owner.wraps, settings)


def generic(backend: SentencePieceBackend, sides: SideFiles) -> specs.Spec | None:
    """For a SentencePiece model of no class. None where the side files leave it as it is."""
    pieces, settings = sentencepiece_model.pieces_of(backend), sides.settings
    only_first = pieces.add_dummy_prefix and settings.get("legacy") is False
    plain = scored_pieces.spec_of(replace(pieces, add_dummy_prefix=False) if only_first else pieces)
    spec = sides.with_added_tokens(plain, settings)
    if only_first:
        splits = [class_steps.metaspace("first", splits=False), *specs.steps(spec["pre_tokenizer"])]
        parts = specs.assembled({}, [], splits, scored_pieces.decoders(has_prefix=True))
        spec = spec | {key: parts[key] for key in ("pre_tokenizer", "decoder")}
    elif {token["content"] for token in spec["added_tokens"]} == backend.special_tokens.keys():
        return None
    if pieces.add_dummy_prefix:  # a normalised token would be looked for with the prefix
        spec = spec | {"added_tokens": [token | {"normalized": False} for token in spec["added_tokens"]]}
    return _wrapping(spec, None, settings)


def with_stated_settings(spec: specs.Spec, owner: ModelClass, sides: SideFiles) -> specs.Spec:
    """A `tokenizer.json` keeps its own steps, unless a setting that the class obeys contradicts them."""
    settings, shown = sides.settings_for(owner), class_steps.settings_shown_by(spec)
    stated = [key for key in owner.settings if key in shown and sides.settings.get(key) is not None]
    if all(settings[key] == shown[key] for key in stated):
        return spec
    return _with_steps_of(owner, spec, settings)


def rebuilt(spec: specs.Spec, sides: SideFiles) -> tuple[str, specs.Spec] | None:
    """The name of the folder's class and what it makes of a `tokenizer.json`, of which it keeps only the vocabulary."""
    owner = sides.transformers_class
    if not isinstance(owner, ModelClass) or owner is classes.WAV2VEC2 or sides.names_own_code:
        return None
    if owner is classes.LLAMA and specs.is_byte_level(spec):  # transformers makes an exception of these
        return None
    kept = {key: value for key, value in spec["model"].items() if key in ("vocab", "merges", "unk_id")}
    model = {**owner.model, **kept}
    settings = sides.settings_for(owner)
    if "unk_token" in model:
        model["unk_token"] = token_name(settings["unk_token"]) or spec["model"].get("unk_token")
    return owner.name, _with_steps_of(owner, spec, settings) | {"model": model}


def _with_steps_of(owner: ModelClass, spec: specs.Spec, settings: Settings) -> specs.Spec:
    charsmap = [step for step in specs.steps(spec.get("normalizer")) if step["type"] == "Precompiled"]
    parts = specs.assembled({}, *owner.steps({**settings, "charsmap": charsmap, "vocab": specs.model_vocab(spec)}))
    return spec | {key: parts[key] for key in ("normalizer", "pre_tokenizer", "decoder")}


def _from_pieces(
    owner: ModelClass, pieces: ScoredPieces, settings: Settings, *, has_own_list: bool
) -> tuple[specs.Spec, list[dict[str, Any]]]:
    """The model, and the added tokens that the pieces imply."""

    def placed(words: str) -> list[list[Any]]:
        names = (token_name(settings.get(f"{word}_token")) or word for word in words.split())
        return [[name, -100.0 if name == "<unk>NOTUSED" else 0.0] for name in names]

    dropped, before, after = owner.layout
    specs.check_ids([count := settings["extra_ids"] if "extra_ids" in owner.settings else 0])
    sentinels = [f"<extra_id_{number}>" for number in reversed(range(count))]
    own = [list(entry) for entry in zip(pieces.pieces, pieces.scores, strict=True)][dropped:]
    entries = [*placed(before), *own, *placed(after), *([name, 0.0] for name in sentinels)]
    vocab = {piece: i for i, (piece, _) in enumerate(entries)}
    is_bpe = owner.model["type"] == "BPE"
    # A list of specials in the settings stands in for the pieces' own marks.
    marked = {} if has_own_list else pieces.of_type(CONTROL, *[USER_DEFINED] * is_bpe)
    is_special = {piece: pieces.types[i] == CONTROL for piece, i in marked.items()} | dict.fromkeys(sentinels, True)
    added = [
        specs.added_token(name, i) | {"special": is_special[name]} for name, i in vocab.items() if name in is_special
    ]
    if not is_bpe:
        return {**owner.model, "vocab": entries}, added
    merges = [pair for piece in vocab for pair in scored_pieces.halves(piece, vocab)]
    return {**owner.model, "vocab": vocab, "merges": merges}, added


def _wrapping(spec: specs.Spec, wraps: tuple[str, str] | None, settings: Settings) -> specs.Spec:
    """Tok adds no marks unasked, but transformers must still add them to the folder that Tok writes."""
    if not wraps:
        single = f"{'bos' * bool(settings.get('add_bos_token'))} A {'eos' * bool(settings.get('add_eos_token'))}"
        wraps = single, f"{single} {single.replace('A', 'B')}"
    ids = {token["content"]: token["id"] for token in spec["added_tokens"]}
    names = {role: token_name(settings.get(f"{role}_token")) or "" for role in wraps[1].split() if role.islower()}
    if not names or not ids.keys() >= set(names.values()):
        return spec
    return spec | {"post_processor": specs.template_processor(*wraps, {role: (n, ids[n]) for role, n in names.items()})}
