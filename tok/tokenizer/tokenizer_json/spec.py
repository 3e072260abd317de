"""Reading the content of a `tokenizer.json`, and making copies of it with a part changed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tok.base import limits
from tok.base.errors import TokError
from tok.pretokens import patterns

Spec = dict[str, Any]
Step = dict[str, Any]  # one normalizer, pre-tokenizer, post-processor or decoder
Allowed = Mapping[str, Sequence[object] | None]  # the values that each key may have, or ANY

ANY = None
FLAG = (False, True)
ADDED_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")

_KNOWN_BYTE_LEVEL = {"type": ("ByteLevel",), "add_prefix_space": FLAG, "trim_offsets": FLAG, "use_regex": FLAG}
_KNOWN_SPLIT = {"type": ("Split",), "pattern": ANY, "behavior": ("Isolated", "Removed"), "invert": FLAG}
SPLIT_EACH_DIGIT = {"type": "Digits", "individual_digits": True}


def check_ids(ids: Sequence[Any]) -> None:
    """Refuse ids that are not whole numbers from 0 to the limit."""
    if not ids or set(map(type, ids)) != {int} or min(ids) < 0:
        raise TokError("A vocabulary must map each token to a whole number from 0.")
    if max(ids) >= limits.VOCAB_SIZE:
        raise TokError(f"The vocabulary has id {max(ids)}, and the limit is {limits.VOCAB_SIZE:,} tokens.")


def unknown_keys(settings: Mapping[str, Any], allowed: Allowed) -> list[str]:
    """Return the keys that `allowed` does not list, and those whose values it does not."""
    unknown = []
    for key, value in settings.items():
        values = allowed.get(key, ())
        if values is not ANY and value not in values:
            unknown.append(key)
    return unknown


# The model


def model_type(spec: Spec) -> str:
    """Return BPE, Unigram, WordPiece or WordLevel. Early files leave the type out, so their keys must tell."""
    model = spec["model"]
    if "type" in model:
        return str(model["type"])
    if isinstance(model["vocab"], list):
        return "Unigram"
    if "merges" in model:
        return "BPE"
    if "continuing_subword_prefix" in model:
        return "WordPiece"
    return "WordLevel"


def model_vocab(spec: Spec) -> dict[str, int]:
    """Return the id of each of the model's own tokens. A Unigram lists them in order, with their scores."""
    vocab = spec["model"]["vocab"]
    if isinstance(vocab, dict):
        return vocab
    return {token: token_id for token_id, (token, _score) in enumerate(vocab)}


def merge_pairs(spec: Spec) -> list[Sequence[str]]:
    return list(as_pairs(spec["model"]["merges"]))


def as_pairs(merges: Sequence[Sequence[str]]) -> Iterator[Sequence[str]]:
    """Yield each merge as two tokens. Older files write it as one string, with a space between them."""
    return (merge.split(" ") if isinstance(merge, str) else merge for merge in merges)


def is_byte_level(spec: Spec) -> bool:
    """Say whether this is a BPE over bytes, with no prefix or suffix on its tokens."""
    model = spec["model"]
    maps_bytes = "ByteLevel" in step_types(spec.get("pre_tokenizer")) or bool(model.get("byte_level"))
    has_affixes = model.get("continuing_subword_prefix") or model.get("end_of_word_suffix")
    return model_type(spec) == "BPE" and maps_bytes and not has_affixes


# The steps before and after the model


def steps(component: Any) -> Iterator[Step]:
    """Yield the steps of a normalizer, pre-tokenizer, post-processor or decoder, with its sequences flattened."""
    if not component:
        return
    if component.get("type") != "Sequence":
        yield component
        return
    [members] = (value for value in component.values() if isinstance(value, list))
    for member in members:
        yield from steps(member)


def step_types(component: Any) -> list[str]:
    return [step["type"] for step in steps(component)]


def decoder_only_joins(spec: Spec) -> bool:
    """Say whether a byte-level tokenizer's decoder leaves its tokens' bytes as they are."""
    return step_types(spec.get("decoder")) in ([], ["ByteLevel"])


def pattern_of(spec: Spec) -> str | None:
    """Return the regular expression that splits text, if a byte-level tokenizer does nothing else to split it."""
    if not is_byte_level(spec):
        return None
    match splits_of(spec):
        case [str(expression)], False:
            return expression
    return None


def splits_of(spec: Spec) -> tuple[list[patterns.Split], bool] | None:
    """Return the expressions that split text in turn, and whether a space is put before the text.

    Return None unless the pre-tokenizer is nothing but such splits, followed by a ByteLevel step.
    """
    *split_steps, last = list(steps(spec.get("pre_tokenizer"))) or [{}]
    if "add_prefix_space" not in last or unknown_keys(last, _KNOWN_BYTE_LEVEL):
        return None
    if last["add_prefix_space"] and split_steps:  # Every pre-token would then get a space.
        return None
    found = [split_of(step) for step in split_steps]
    splits = [split for split in found if split is not None]
    if len(splits) < len(found):
        return None
    if last.get("use_regex", True):
        splits.append(patterns.NAMED["gpt2"])
    return splits, last["add_prefix_space"]


def split_of(step: Step) -> patterns.Split | None:
    """Return what a step splits by, or None if it may do more than make each match a pre-token."""
    if step == SPLIT_EACH_DIGIT:
        return patterns.DIGITS
    if unknown_keys(step, _KNOWN_SPLIT):
        return None
    expression = step["pattern"].get("Regex")
    # A named pattern matches every character, so keeping only its matches drops nothing.
    keeps_all = step.get("behavior") == "Isolated" or (step.get("invert") and patterns.name_of(expression))
    return expression if keeps_all and isinstance(expression, str) else None


# Changed copies


def with_model(spec: Spec, **changes: Any) -> Spec:
    """Replace some keys of the model."""
    return {**spec, "model": {**spec["model"], **changes}}


def with_vocab_renamed(spec: Spec, names: Mapping[str, str]) -> Spec:
    """Give some of the model's tokens new names, and keep their ids and scores."""
    vocab = spec["model"]["vocab"]
    if isinstance(vocab, dict):
        return with_model(spec, vocab={names.get(token, token): token_id for token, token_id in vocab.items()})
    # The other entries are shared, since making as many new lists would keep the garbage collector busy.
    return with_model(spec, vocab=[[names[entry[0]], entry[1]] if entry[0] in names else entry for entry in vocab])


def with_added_ids_pinned(spec: Spec) -> Spec:
    """Make sure that libraries give the added tokens their stated ids. Return `spec` itself if they would.

    Libraries give an added token the next free id unless the model has it. So the model must list those with other ids.
    """
    vocab = model_vocab(spec)
    outside = {token["content"]: token["id"] for token in spec["added_tokens"] if token["content"] not in vocab}
    next_free_ids = list(range(len(vocab), len(vocab) + len(outside)))
    if list(outside.values()) == next_free_ids:
        return spec
    if model_type(spec) == "Unigram":
        raise TokError("Its added tokens leave a gap in the ids, which a Unigram model cannot have.")
    return with_model(spec, vocab={**vocab, **outside})
