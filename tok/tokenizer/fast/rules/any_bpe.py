"""The rules that every BPE must meet. Each `problems_with_*` function yields sentences that start in lower case."""

from collections.abc import Iterator

from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.fast.rules import any_file
from tok.tokenizer.tokenizer_json.spec import ANY, FLAG

_MAX_MERGES = 2_000_000  # The kernel keeps a rank in 21 bits.
KNOWN_MODEL_KEYS = {
    "type": ("BPE",),
    **dict.fromkeys(("vocab", "merges", "dropout", "unk_token"), ANY),
    **dict.fromkeys(("continuing_subword_prefix", "end_of_word_suffix"), (None, "")),
    **dict.fromkeys(("ignore_merges", "fuse_unk", "byte_fallback", "byte_level"), (None, *FLAG)),
}


def problems_with_bpe(backend: TokenizersBackend) -> Iterator[str]:
    yield from any_file.problems_with_file(backend)
    yield from problems_with_model(backend)
    if len(backend.added_tokens) < len(backend.spec["added_tokens"]):
        yield "it lists an added token twice."


def problems_with_model(backend: TokenizersBackend) -> Iterator[str]:
    model = backend.spec["model"]
    yield from any_file.unknown_settings(model, KNOWN_MODEL_KEYS)
    for token_id, tokens in backend.shared_ids.items():
        yield f"some tokens share an id, for example {tokens[0]!r} and {tokens[1]!r} ({token_id})."
    if len(model["merges"]) >= _MAX_MERGES:
        yield f"it has {_MAX_MERGES:,} merges or more."
