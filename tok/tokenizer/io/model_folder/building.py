"""Building the content of a `tokenizer.json` from a model's files, as its class in transformers does."""

from dataclasses import replace
from typing import Any

from tok.base.errors import TokError
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend
from tok.tokenizer.config import TOKEN_LISTS, token_name
from tok.tokenizer.io.folder import MainFile
from tok.tokenizer.io.formats import bert_vocab, gpt2_pair, sentencepiece_model
from tok.tokenizer.io.side_files import SideFiles
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.from_sentencepiece import CONTROL, USER_DEFINED, ScoredPieces, spec_from_pieces
from tok.tokenizer.transformers_classes import classes
from tok.tokenizer.transformers_classes.classes import ModelClass
from tok.tokenizer.transformers_classes.steps import Settings, settings_shown_by

AddedTokens = list[dict[str, Any]]


def spec_of_class(model_class: ModelClass, file: MainFile, side_files: SideFiles, settings: Settings) -> specs.Spec:
    """Return what a class builds from its vocabulary file, in a folder with no `tokenizer.json`."""
    model = dict(model_class.model)
    added_tokens: AddedTokens = []
    charsmap = []
    if model_class.file == "vocab.txt":
        model["vocab"] = bert_vocab.parse_vocab(file.data)
    elif model_class is classes.WAV2VEC2:
        model |= {"vocab": file.json, "merges": []}
        added_tokens = _wav2vec2_added_tokens(file.json, settings)
    elif model_class.file == "vocab.json":
        model["vocab"], merges_text = gpt2_pair.read_pair(file)
        model["merges"] = gpt2_pair.parse_merges(model["vocab"], merges_text)
    else:
        pieces = sentencepiece_model.open_model(file).pieces
        charsmap = building.precompiled_steps(pieces.charsmap)
        lists_special_tokens = any(key in side_files.stored for key in TOKEN_LISTS)
        model, added_tokens = _from_pieces(model_class, pieces, settings, lists_special_tokens=lists_special_tokens)

    vocab = specs.model_vocab({"model": model})
    specs.check_ids(list(vocab.values()))
    if "unk_token" in model or model["type"] == "Unigram":
        unknown_token = token_name(settings.get("unk_token"))
        if unknown_token is None or unknown_token not in vocab:
            raise TokError(f"Its unknown token, {unknown_token!r}, is not in {file.name}.")
        model |= {"unk_token": unknown_token} if "unk_token" in model else {"unk_id": vocab[unknown_token]}

    spec = building.assemble(model, *model_class.steps({**settings, "charsmap": charsmap, "vocab": vocab}))
    spec = side_files.with_added_tokens(spec | {"added_tokens": added_tokens}, settings)
    return _with_post_processor(spec, model_class.wraps or _templates_from_flags(settings), settings)


def spec_without_class(backend: SentencePieceBackend, side_files: SideFiles) -> specs.Spec | None:
    """Return what the side files make of a SentencePiece model with no class, or None if they leave it as it is."""
    pieces = backend.pieces
    settings = side_files.settings
    # With `legacy` off, only the start of a text gets the prefix space, and the text after an added token gets none.
    prefix_only_first = pieces.add_dummy_prefix and settings.get("legacy") is False
    spec = spec_from_pieces(replace(pieces, add_dummy_prefix=False) if prefix_only_first else pieces)
    spec = side_files.with_added_tokens(spec, settings)
    if prefix_only_first:
        pre_tokenizers = [building.metaspace_step("first", split=False), *specs.steps(spec["pre_tokenizer"])]
        spec = spec | {
            "pre_tokenizer": building.sequence("pretokenizers", pre_tokenizers),
            "decoder": building.sequence("decoders", building.sentencepiece_decoders(strip_prefix=True)),
        }
    elif {token["content"] for token in spec["added_tokens"]} == backend.special_tokens.keys():
        return None
    if pieces.add_dummy_prefix:  # A normalized token would be looked for with the prefix space before it.
        spec = spec | {"added_tokens": [token | {"normalized": False} for token in spec["added_tokens"]]}
    return _with_post_processor(spec, _templates_from_flags(settings), settings)


def with_stated_settings(spec: specs.Spec, model_class: ModelClass, side_files: SideFiles) -> specs.Spec:
    """Return a `tokenizer.json` as it is, unless a setting that its class obeys contradicts its steps."""
    settings = side_files.settings_for(model_class)
    shown = settings_shown_by(spec)
    stated = [key for key in model_class.settings if key in shown and side_files.settings.get(key) is not None]
    if all(settings[key] == shown[key] for key in stated):
        return spec
    return _with_steps_of(model_class, spec, settings)


def rebuilt_by_transformers(spec: specs.Spec, side_files: SideFiles) -> tuple[str, specs.Spec] | None:
    """Return the name of the folder's class, and what it builds when it keeps only a `tokenizer.json`'s vocabulary."""
    model_class = side_files.transformers_class
    if not isinstance(model_class, ModelClass) or model_class is classes.WAV2VEC2 or side_files.has_custom_code:
        return None
    if model_class is classes.LLAMA and specs.is_byte_level(spec):  # transformers takes these as they are.
        return None
    kept = {key: value for key, value in spec["model"].items() if key in ("vocab", "merges", "unk_id")}
    model = {**model_class.model, **kept}
    settings = side_files.settings_for(model_class)
    if "unk_token" in model:
        model["unk_token"] = token_name(settings["unk_token"]) or spec["model"].get("unk_token")
    return model_class.name, _with_steps_of(model_class, spec, settings) | {"model": model}


def _with_steps_of(model_class: ModelClass, spec: specs.Spec, settings: Settings) -> specs.Spec:
    charsmap = [step for step in specs.steps(spec.get("normalizer")) if step["type"] == "Precompiled"]
    steps = model_class.steps({**settings, "charsmap": charsmap, "vocab": specs.model_vocab(spec)})
    assembled = building.assemble({}, *steps)
    return spec | {key: assembled[key] for key in ("normalizer", "pre_tokenizer", "decoder")}


def _wav2vec2_added_tokens(vocab: dict[str, int], settings: Settings) -> AddedTokens:
    """Make every token of several characters an added token, since the model has no merges."""
    role_tokens = {token_name(settings[role]) for role in classes.WAV2VEC2.roles}
    return [
        building.added_token(token, token_id, special=token in role_tokens) | {"lstrip": True, "rstrip": True}
        for token, token_id in vocab.items()
        if len(token) > 1
    ]


def _from_pieces(
    model_class: ModelClass, pieces: ScoredPieces, settings: Settings, *, lists_special_tokens: bool
) -> tuple[specs.Spec, AddedTokens]:
    """Return the model that a class builds from SentencePiece's pieces, and the added tokens that those imply."""
    sentinel_count = settings["extra_ids"] if "extra_ids" in model_class.settings else 0
    specs.check_ids([sentinel_count])
    sentinels = [f"<extra_id_{number}>" for number in reversed(range(sentinel_count))]
    layout = model_class.layout
    scored = [list(entry) for entry in zip(pieces.pieces, pieces.scores, strict=True)]
    entries = [
        *_scored_entries(layout.before, settings),
        *scored[layout.dropped :],
        *_scored_entries(layout.after, settings),
        *([sentinel, 0.0] for sentinel in sentinels),
    ]
    vocab = {token: token_id for token_id, (token, _score) in enumerate(entries)}

    is_bpe = model_class.model["type"] == "BPE"
    is_special = {}
    if not lists_special_tokens:  # A list in the settings replaces what the pieces' types say.
        added = pieces.of_type(CONTROL, USER_DEFINED) if is_bpe else pieces.of_type(CONTROL)
        is_special = {piece: pieces.types[piece_id] == CONTROL for piece, piece_id in added.items()}
    is_special |= dict.fromkeys(sentinels, True)
    added_tokens = [
        building.added_token(token, token_id, special=is_special[token])
        for token, token_id in vocab.items()
        if token in is_special
    ]
    if not is_bpe:
        return {**model_class.model, "vocab": entries}, added_tokens
    merges = [merge for token in vocab for merge in building.merges_that_build(token, vocab)]
    return {**model_class.model, "vocab": vocab, "merges": merges}, added_tokens


def _scored_entries(words: str, settings: Settings) -> list[list[Any]]:
    """Return a token and its score for each word, which is a role such as "bos" or else the token itself."""
    tokens = [token_name(settings.get(f"{word}_token")) or word for word in words.split()]
    return [[token, -100.0 if token == "<unk>NOTUSED" else 0.0] for token in tokens]


def _templates_from_flags(settings: Settings) -> tuple[str, str]:
    """Return the templates for one text and for a pair that `add_bos_token` and `add_eos_token` describe."""
    bos = "bos" if settings.get("add_bos_token") else ""
    eos = "eos" if settings.get("add_eos_token") else ""
    return f"{bos} A {eos}", f"{bos} A {eos} {bos} B {eos}"


def _with_post_processor(spec: specs.Spec, templates: tuple[str, str], settings: Settings) -> specs.Spec:
    """Add the post-processor that transformers will need in any folder that Tok writes. Tok itself never runs it."""
    single, pair = templates
    ids = {token["content"]: token["id"] for token in spec["added_tokens"]}
    roles = [word for word in pair.split() if word not in ("A", "B")]
    names = {role: token_name(settings.get(f"{role}_token")) or "" for role in roles}
    if not names or any(name not in ids for name in names.values()):
        return spec
    tokens = {role: (name, ids[name]) for role, name in names.items()}
    return spec | {"post_processor": building.template_processor(single, pair, tokens)}
