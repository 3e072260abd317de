"""Reading and building the content of a `tokenizer.json`. Tok writes format 1.0, which every library opens."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from tok.base import limits
from tok.base.errors import TokError
from tok.pretokens import patterns, regex_checks
from tok.tokenizer.tokenizer_json.alphabet import BYTE_ORDER, spell

Spec = dict[str, Any]
Pair = tuple[str, str]
Allowed = Mapping[str, Sequence[object] | None]  # the values that each key may have

ANY, FLAG = None, (False, True)
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
ADDED_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")
_ADDED_KEYS = ("id", "content", *ADDED_FLAGS)
_KNOWN_BYTE_LEVEL = {"type": ("ByteLevel",), "add_prefix_space": FLAG, "trim_offsets": FLAG, "use_regex": FLAG}
_EACH_DIGIT = {"type": "Digits", "individual_digits": True}
_KNOWN_SPLIT = {"type": ("Split",), "pattern": ANY, "behavior": ("Isolated", "Removed"), "invert": FLAG}


def byte_level_spec(
    vocab: Mapping[str, int],
    merges: Sequence[Sequence[str]],
    pattern: str,
    specials: Mapping[str, int],
    *,
    ignore_merges: bool = False,
) -> Spec:
    owners = {token_id: token for token, token_id in vocab.items()}
    for special, token_id in specials.items():
        if vocab.get(special, token_id) != token_id:
            raise TokError(
                f"The special token {special!r} is spelled like an ordinary token, and a tokenizer.json cannot give "
                f"the two distinct ids. Choose another name, such as <|{special}|>."
            )
        if owners.setdefault(token_id, special) != special:
            raise TokError(f"The special token {special!r} cannot have id {token_id}: {owners[token_id]!r} has it.")
    check_ids(list(owners))
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [added_token(name, specials[name]) for name in sorted(specials, key=specials.__getitem__)],
        "normalizer": None,
        "pre_tokenizer": splitting_by(pattern),
        "post_processor": None,
        "decoder": BYTE_LEVEL,
        "model": {
            "type": "BPE",
            "ignore_merges": ignore_merges,
            # Listed here too, since libraries ignore the id of an added token that the model does not have.
            "vocab": {owners[token_id]: token_id for token_id in sorted(owners)},
            "merges": list(merges),
        },
    }


def splitting_by(*expressions: str) -> Spec:
    splits = [{"type": "Split", "pattern": {"Regex": e}, "behavior": "Isolated", "invert": False} for e in expressions]
    return {"type": "Sequence", "pretokenizers": [*splits, BYTE_LEVEL]}


def assembled(model: Spec, normalizers: list[Spec], splits: list[Spec], decoders: list[Spec]) -> Spec:
    """With no added tokens."""

    def joined(key: str, parts: list[Spec]) -> Spec | None:
        return {"type": "Sequence", key: parts} if len(parts) > 1 else next(iter(parts), None)

    return {
        "version": "1.0",
        **dict.fromkeys(("truncation", "padding", "post_processor")),
        "added_tokens": [],
        "normalizer": joined("normalizers", normalizers),
        "pre_tokenizer": joined("pretokenizers", splits),
        "decoder": joined("decoders", decoders),
        "model": model,
    }


def blank_spec(pattern: str, specials: Sequence[str]) -> Spec:
    """The specials, the 256 bytes and no merges."""
    vocab = {character: len(specials) + index for index, character in enumerate(spell(BYTE_ORDER))}
    return byte_level_spec(vocab, [], pattern, {special: index for index, special in enumerate(specials)})


def added_token(content: str, token_id: int) -> dict[str, Any]:
    return {"id": token_id, "content": content, **dict.fromkeys(ADDED_FLAGS, False), "special": True}


def wrapping_processor(bos: str, bos_id: int, eos: str, eos_id: int) -> dict[str, Any]:
    """The post-processor by which other libraries put BOS and EOS around each text."""
    return template_processor("bos A eos", "bos A eos bos B eos", {"bos": (bos, bos_id), "eos": (eos, eos_id)})


def template_processor(single: str, pair: str, marks: Mapping[str, tuple[str, int]]) -> dict[str, Any]:
    """Each word of a template is a text, A or B, or a key of `marks`, which gives a token and its id."""

    def parts(template: str) -> Iterator[dict[str, Any]]:
        for at, word in enumerate(template.split()):
            kind, name = ("SpecialToken", marks[word][0]) if word in marks else ("Sequence", word)
            yield {kind: {"id": name, "type_id": int(at >= len(single.split()))}}

    tokens = {name: {"id": name, "ids": [i], "tokens": [name]} for name, i in marks.values()}
    return {"type": "TemplateProcessing", "single": [*parts(single)], "pair": [*parts(pair)], "special_tokens": tokens}


def check_ids(ids: Sequence[object]) -> None:
    if not ids or set(map(type, ids)) != {int} or min(ids) < 0:  # type: ignore[type-var,operator]
        raise TokError("A vocabulary must map each token to a whole number from 0.")
    if max(ids) >= limits.VOCAB_SIZE:  # type: ignore[type-var,operator]
        raise TokError(f"The vocabulary has id {max(ids)}, and the limit is {limits.VOCAB_SIZE:,} tokens.")  # type: ignore[type-var]


def model_type(spec: Spec) -> str:
    """Early files leave the type out."""
    model = spec["model"]
    if "type" in model:
        return str(model["type"])
    if isinstance(model["vocab"], list):
        return "Unigram"
    return "BPE" if "merges" in model else "WordPiece" if "continuing_subword_prefix" in model else "WordLevel"


def model_vocab(spec: Spec) -> dict[str, int]:
    vocab = spec["model"]["vocab"]
    return vocab if isinstance(vocab, dict) else {piece: index for index, (piece, _) in enumerate(vocab)}


def merge_pairs(spec: Spec) -> list[Sequence[str]]:
    return list(as_pairs(spec["model"]["merges"]))


def as_pairs(merges: Sequence[Sequence[str]]) -> Iterator[Sequence[str]]:
    return (merge.split(" ") if isinstance(merge, str) else merge for merge in merges)


def steps(component: Any) -> Iterator[dict[str, Any]]:
    """A normalizer, pre-tokenizer, processor or decoder, with its sequences flattened."""
    if component and component.get("type") == "Sequence":
        [members] = (value for value in component.values() if isinstance(value, list))
        for step in members:
            yield from steps(step)
    elif component:
        yield component


def step_types(component: Any) -> list[str]:
    return [step["type"] for step in steps(component)]


def is_byte_level(spec: Spec) -> bool:
    model = spec["model"]
    maps_bytes = "ByteLevel" in step_types(spec.get("pre_tokenizer"))
    has_affixes = model.get("continuing_subword_prefix") or model.get("end_of_word_suffix")
    return model_type(spec) == "BPE" and bool(maps_bytes or model.get("byte_level")) and not has_affixes


def only_joins(spec: Spec) -> bool:
    """Whether a byte-level tokenizer's decoder leaves its tokens' bytes as they are."""
    return step_types(spec.get("decoder")) in ([], ["ByteLevel"])


def unlisted(settings: Mapping[str, Any], known: Allowed) -> list[str]:
    """The keys that are not known, or whose values are not."""
    return [key for key, value in settings.items() if (values := known.get(key, ())) is not ANY and value not in values]


def pattern_of(spec: Spec) -> str | None:
    """The one regular expression that splits text, where a byte-level tokenizer does nothing else to split it."""
    match is_byte_level(spec) and splits_of(spec):
        case [str(expression)], False:
            return expression
    return None


def splits_of(spec: Spec) -> tuple[list[patterns.Split], bool] | None:
    """The expressions that split text in turn before its bytes are spelled, and whether a space is put before it."""
    *splits, last = list(steps(spec.get("pre_tokenizer"))) or [{}]
    if "add_prefix_space" not in last or unlisted(last, _KNOWN_BYTE_LEVEL):
        return None
    if last["add_prefix_space"] and splits:  # then every piece gets one
        return None
    expressions = [patterns.DIGITS if step == _EACH_DIGIT else _isolated_by(step) for step in splits]
    expressions += [patterns.NAMED["gpt2"]] if last.get("use_regex", True) else []
    return None if None in expressions else (cast(list[patterns.Split], expressions), last["add_prefix_space"])


def _isolated_by(split: Spec) -> str | None:
    if unlisted(split, _KNOWN_SPLIT):
        return None
    expression = split["pattern"].get("Regex")
    # A named pattern matches every character, so keeping only its matches drops nothing.
    keeps_all = split.get("behavior") == "Isolated" or (split.get("invert") and patterns.name_of(expression))
    return expression if keeps_all and isinstance(expression, str) else None


def as_format_1(spec: Spec) -> Spec:
    """A byte-level BPE saved by tokenizers 1.0, in the format that 0.23 reads too. Any other is left as it is."""
    splits = list(steps(spec.get("pre_tokenizer")))
    is_plain = not (spec.get("piece_normalizer") or spec.get("post_processor")) and spec["model"].get("byte_level")
    if spec.get("version") != "2.0" or not is_plain or any("Regex" not in step.get("pattern", ()) for step in splits):
        return spec
    regexes = [regex if isinstance(regex := step["pattern"]["Regex"], dict) else {"pattern": regex} for step in splits]
    foreign = (regex["pattern"] for regex in regexes if regex.get("syntax", "oniguruma") != "oniguruma")
    if any(token.get("control") for token in spec["added_tokens"]) or any(map(regex_checks.unportable, foreign)):
        return spec
    older = [
        {
            "type": "Split",
            "pattern": {"Regex": regex["pattern"]},
            "behavior": "".join(word[0].upper() + word[1:] for word in step.get("behavior", "Isolated").split("_")),
            "invert": step.get("invert", False),
        }
        for step, regex in zip(splits, regexes, strict=True)
    ]
    return {
        "version": "1.0",
        **{key: spec.get(key) for key in ("truncation", "padding", "normalizer", "post_processor")},
        "added_tokens": [{key: token[key] for key in _ADDED_KEYS} for token in spec["added_tokens"]],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [*older, BYTE_LEVEL]},
        "decoder": BYTE_LEVEL if only_joins(spec) else spec["decoder"],
        "model": {key: value for key, value in spec["model"].items() if key != "byte_level"},
    }


def with_model(spec: Spec, **changes: Any) -> Spec:
    return {**spec, "model": {**spec["model"], **changes}}


def with_vocab_renamed(spec: Spec, names: Mapping[str, str]) -> Spec:
    """Give some of the model's tokens new names, and keep their ids and scores."""
    vocab = spec["model"]["vocab"]
    if isinstance(vocab, dict):
        return with_model(spec, vocab={names.get(token, token): token_id for token, token_id in vocab.items()})
    return with_model(spec, vocab=[[names.get(token, token), score] for token, score in vocab])


def with_added_ids_pinned(spec: Spec) -> Spec:
    """Libraries give an added token the next free id unless the model has it, so list those with any other id."""
    vocab = model_vocab(spec)
    outside = {token["content"]: token["id"] for token in spec["added_tokens"] if token["content"] not in vocab}
    if list(outside.values()) == list(range(len(vocab), len(vocab) + len(outside))):
        return spec
    if model_type(spec) == "Unigram":
        raise TokError("Its added tokens leave a gap in the ids, which a Unigram model cannot have.")
    return with_model(spec, vocab={**vocab, **outside})
