"""New `tokenizer.json` files from old: fewer tokens, more merges, or other names."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tok.base.errors import TokError, listed
from tok.base.messages import opt
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import spell, unspell


def without(backend: TokenizersBackend, removed: Iterable[int]) -> TokenizersBackend:
    """The BPE less some tokens and their merges, renumbered in order."""
    if backend.shared_ids:
        raise TokError("Some of its tokens share an id, so it cannot be made smaller. Its health check lists them.")
    new_id = {old: new for new, old in enumerate(sorted(set(backend.vocab.values()).difference(removed)))}
    pairs = zip(specs.merge_pairs(backend.spec), backend.bpe.merges.tolist(), strict=True)
    merges = [pair for pair, (left, right, result) in pairs if left in new_id and right in new_id and result in new_id]
    vocab = {token: new_id[old] for token, old in specs.model_vocab(backend.spec).items() if old in new_id}
    spec = specs.with_model(_relabelled(backend.spec, new_id, {}), vocab=vocab, merges=merges)
    return TokenizersBackend.of(specs.with_added_ids_pinned(spec))


def with_merges(backend: TokenizersBackend, merges: Iterable[Sequence[int]]) -> TokenizersBackend:
    """The BPE with further merges, whose tokens take the next ids."""
    if backend.bpe.ignore_merges:
        _refuse_whole_pieces(backend, backend.added.keys() - backend.spec["model"]["vocab"].keys())
    spellings, vocab, pairs = list(backend.spellings), dict(backend.vocab), specs.merge_pairs(backend.spec)
    for left, right in merges:
        pair = spellings[left] or "", spellings[right] or ""
        vocab["".join(pair)] = len(spellings)
        spellings.append("".join(pair))
        pairs.append(pair)
    return TokenizersBackend.of(specs.with_model(backend.spec, vocab=vocab, merges=pairs))


def with_whole_pieces(backend: TokenizersBackend, texts: Iterable[str]) -> TokenizersBackend:
    """The BPE with tokens that no merge builds: each is found only where it is a whole piece."""
    unmoved = backend.spec["model"]["vocab"].keys() if backend.bpe.ignore_merges else ()
    _refuse_whole_pieces(backend, backend.specials.keys() - unmoved)
    new = [spelling for text in texts if (spelling := spell(text.encode())) not in backend.vocab]
    vocab = backend.vocab | {spelling: token_id for token_id, spelling in enumerate(new, backend.vocab_size)}
    return TokenizersBackend.of(specs.with_model(backend.spec, vocab=vocab, ignore_merges=True))


def with_specials(backend: TokenizersBackend, names: Sequence[str]) -> TokenizersBackend:
    new = [specs.added_token(name, token_id) for token_id, name in enumerate(names, backend.vocab_size)]
    spec = specs.with_added_ids_pinned({**backend.spec, "added_tokens": [*backend.spec["added_tokens"], *new]})
    if backend.bpe.ignore_merges:
        _refuse_whole_pieces(backend, spec["model"]["vocab"].keys() - backend.spec["model"]["vocab"].keys())
    return TokenizersBackend.of(spec)


def with_pattern(backend: TokenizersBackend, pattern: str) -> TokenizersBackend:
    return TokenizersBackend.of({**backend.spec, "pre_tokenizer": specs.splitting_by(pattern)})


def _refuse_whole_pieces(backend: TokenizersBackend, joining: Iterable[str]) -> None:
    """Added tokens keep their ids only by joining the model's vocabulary, where a whole piece would find them."""
    for content in sorted(joining):
        text = (unspell(content) or b"").decode(errors="ignore")
        if len(backend.splitter.packed([text])[1]) == 2:
            raise TokError(
                f"With more tokens after it, the added token {content!r} would be found in ordinary text. "
                f"Give it a name that the split pattern cuts, such as <|name|>: convert it with {opt('rename')}."
            )


def renamed(backend: TokenizersBackend, names: Mapping[str, str]) -> TokenizersBackend:
    """Added tokens under new names, with their old ids."""
    for old, new in names.items():
        if old not in backend.added:
            raise TokError(f"Only added tokens can be renamed, and {old!r} is not one of: {listed(backend.added)}.")
        if not new or (new in backend.vocab and new not in names) or list(names.values()).count(new) > 1:
            raise TokError(f"{old!r} cannot become {new!r}: that name is empty or taken.")
    model = backend.spec["model"]
    if isinstance(model["vocab"], dict):
        changes: dict[str, Any] = {"vocab": {names.get(token, token): i for token, i in model["vocab"].items()}}
    else:
        changes = {"vocab": [[names.get(token, token), score] for token, score in model["vocab"]]}
    if model.get("unk_token") in names:
        changes["unk_token"] = names[model["unk_token"]]
    return TokenizersBackend.of(specs.with_model(_relabelled(backend.spec, {}, names), **changes))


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
