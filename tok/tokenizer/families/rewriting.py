"""New `tokenizer.json` files from old: fewer tokens, more merges, or other names."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tok.base.errors import TokError, listed
from tok.base.messages import opt
from tok.tokenizer.families.json_family import JsonFamily
from tok.tokenizer.hf import spec as specs
from tok.tokenizer.hf.alphabet import spell, unspell


def without(family: JsonFamily, removed: Iterable[int]) -> JsonFamily:
    """The BPE less some tokens and their merges, renumbered in order."""
    if family.shared_ids:
        raise TokError("Some of its tokens share an id, so it cannot be made smaller. Its health check lists them.")
    new_id = {old: new for new, old in enumerate(sorted(set(family.vocab.values()).difference(removed)))}
    pairs = zip(specs.merge_pairs(family.spec), family.bpe.merges.tolist(), strict=True)
    merges = [pair for pair, (left, right, result) in pairs if left in new_id and right in new_id and result in new_id]
    vocab = {token: new_id[old] for token, old in specs.model_vocab(family.spec).items() if old in new_id}
    spec = specs.with_model(_relabelled(family.spec, new_id, {}), vocab=vocab, merges=merges)
    return JsonFamily.of(specs.with_added_ids_pinned(spec))


def with_merges(family: JsonFamily, merges: Iterable[Sequence[int]]) -> JsonFamily:
    """The BPE with further merges, whose tokens take the next ids."""
    if family.bpe.ignore_merges:
        _refuse_whole_pieces(family, family.added.keys() - family.spec["model"]["vocab"].keys())
    spellings, vocab, pairs = list(family.spellings), dict(family.vocab), specs.merge_pairs(family.spec)
    for left, right in merges:
        pair = spellings[left] or "", spellings[right] or ""
        vocab["".join(pair)] = len(spellings)
        spellings.append("".join(pair))
        pairs.append(pair)
    return JsonFamily.of(specs.with_model(family.spec, vocab=vocab, merges=pairs))


def with_whole_pieces(family: JsonFamily, texts: Iterable[str]) -> JsonFamily:
    """The BPE with tokens that no merge builds: each is found only where it is a whole piece."""
    unmoved = family.spec["model"]["vocab"].keys() if family.bpe.ignore_merges else ()
    _refuse_whole_pieces(family, family.specials.keys() - unmoved)
    new = [spelling for text in texts if (spelling := spell(text.encode())) not in family.vocab]
    vocab = family.vocab | {spelling: token_id for token_id, spelling in enumerate(new, family.vocab_size)}
    return JsonFamily.of(specs.with_model(family.spec, vocab=vocab, ignore_merges=True))


def with_specials(family: JsonFamily, names: Sequence[str]) -> JsonFamily:
    new = [specs.added_token(name, token_id) for token_id, name in enumerate(names, family.vocab_size)]
    spec = specs.with_added_ids_pinned({**family.spec, "added_tokens": [*family.spec["added_tokens"], *new]})
    if family.bpe.ignore_merges:
        _refuse_whole_pieces(family, spec["model"]["vocab"].keys() - family.spec["model"]["vocab"].keys())
    return JsonFamily.of(spec)


def with_pattern(family: JsonFamily, pattern: str) -> JsonFamily:
    return JsonFamily.of({**family.spec, "pre_tokenizer": specs.splitting_by(pattern)})


def _refuse_whole_pieces(family: JsonFamily, joining: Iterable[str]) -> None:
    """Added tokens keep their ids only by joining the model's vocabulary, where a whole piece would find them."""
    for content in sorted(joining):
        text = (unspell(content) or b"").decode(errors="ignore")
        if len(family.splitter.packed([text])[1]) == 2:
            raise TokError(
                f"With more tokens after it, the added token {content!r} would be found in ordinary text. "
                f"Give it a name that the split pattern cuts, such as <|name|>: convert it with {opt('rename')}."
            )


def renamed(family: JsonFamily, names: Mapping[str, str]) -> JsonFamily:
    """Added tokens under new names, with their old ids."""
    for old, new in names.items():
        if old not in family.added:
            raise TokError(f"Only added tokens can be renamed, and {old!r} is not one of: {listed(family.added)}.")
        if not new or (new in family.vocab and new not in names) or list(names.values()).count(new) > 1:
            raise TokError(f"{old!r} cannot become {new!r}: that name is empty or taken.")
    model = family.spec["model"]
    if isinstance(model["vocab"], dict):
        changes: dict[str, Any] = {"vocab": {names.get(token, token): i for token, i in model["vocab"].items()}}
    else:
        changes = {"vocab": [[names.get(token, token), score] for token, score in model["vocab"]]}
    if model.get("unk_token") in names:
        changes["unk_token"] = names[model["unk_token"]]
    return JsonFamily.of(specs.with_model(_relabelled(family.spec, {}, names), **changes))


def _relabelled(spec: specs.Spec, new_id: Mapping[int, int], names: Mapping[str, str]) -> specs.Spec:
    """Every mention of a token outside the model, under its new id and name."""

    def visit(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            new_keys = names if key == "special_tokens" else {}
            return {new_keys.get(name, name): visit(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [visit(item, key) for item in value]
        if key in ("id", "ids", "pad_id", "sep", "cls", "content", "tokens", "pad_token"):
            return names.get(value, value) if isinstance(value, str) else new_id.get(value, value)
        return value

    return {**spec, **{key: visit(spec.get(key)) for key in ("added_tokens", "post_processor", "padding")}}
