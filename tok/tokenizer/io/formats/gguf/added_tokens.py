"""How llama.cpp finds added tokens in text, which is not how tokenizers does.

tokenizers takes the leftmost match. llama.cpp takes every match of the longest token, then of the next longest, and
so on. It also decides by their names that some tokens are special, whatever the file says.
"""

from collections.abc import Collection, Iterator, Mapping

from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison.encoders import Encode
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS

_ALWAYS_SPECIAL = (
    "</s> <eos> <|endoftext|> <|end_of_text|> <|im_end|> <|end|> <|eot|> <|eot_id|> <|eom_id|> <end_of_turn> <turn|> "
    "<end_of_utterance> <EOT> _<EOT> [EOT] [EOS] <|return|> <|call|> <|calls|> <|flush|> <|tool_response> "
    "<｜end▁of▁sentence｜> <|fim_prefix|> <|fim_suffix|> <|fim_middle|> <|fim_pad|> <|fim_repo|> <|repo_name|> "
    "<|file_sep|> <fim-prefix> <fim-suffix> <fim-middle> <fim-pad> <fim-repo> <fim_prefix> <fim_suffix> <fim_middle> "
    "<fim_pad> <reponame> <PRE> <SUF> <MID> <PAD> [PAD] <REPO> <|code_prefix|> <|code_suffix|> <|code_middle|> "
    "<|prefix|> <|suffix|> <|middle|> <｜fim▁begin｜> <｜fim▁hole｜> <｜fim▁end｜>"
)
_NEVER_SPECIAL = ("<|channel|>", "<|message|>", "<|start|>", "<|constrain|>")


def matched(backend: TokenizersBackend, *, allow_special: bool) -> dict[str, int]:
    """The tokens that llama.cpp looks for before it splits a text."""
    specials = backend.special_tokens.keys() | set(_ALWAYS_SPECIAL.split())
    tokens = {*_NEVER_SPECIAL, *(backend.added_tokens.keys() - specials), *(specials if allow_special else ())}
    return {token: backend.vocab[token] for token in sorted(tokens) if token and token in backend.vocab}


def encoder(backend: TokenizersBackend) -> Encode:
    """Encodes as llama.cpp does with this vocabulary."""
    # tokenizers drops a byte that has no token before it merges, and llama.cpp only afterwards.
    stand_ins = {CHARACTERS[byte]: i for i, byte in enumerate(backend.missing_bytes, backend.vocab_size)}
    spec = specs.with_model(backend.spec, vocab=specs.model_vocab(backend.spec) | stand_ins)
    ordinary = TokenizersBackend.of(spec | {"added_tokens": [], "normalizer": None})

    def encode(texts: list[str], *, allow_special: bool) -> list[list[int]]:
        tokens = matched(backend, allow_special=allow_special)
        starts, lengths = {token[0] for token in tokens}, set(map(len, tokens))
        rows = [_split(text, set(_candidates(text, starts, lengths)) & tokens.keys(), tokens) for text in texts]
        parts = [part for row in rows for part in row if isinstance(part, str)]
        encoded = (ids[ids < backend.vocab_size].tolist() for ids in ordinary.encode(parts, allow_special=False))
        return [[i for part in row for i in (next(encoded) if isinstance(part, str) else [part])] for row in rows]

    return encode


def _candidates(text: str, starts: Collection[str], lengths: Collection[int]) -> Iterator[str]:
    for at, character in enumerate(text):
        if character in starts:
            yield from (text[at : at + length] for length in lengths)


def _split(text: str, found: Collection[str], ids: Mapping[str, int]) -> list[str | int]:
    """Tokens of one length come in no fixed order there. Here the later in the text is first, so that it shows."""
    parts: list[str | int] = [text]
    for token in sorted(found, key=lambda token: (len(token.encode()), text.index(token)), reverse=True):
        parts = [piece for part in parts for piece in _around(part, token, ids[token])]
    return parts


def _around(part: str | int, token: str, token_id: int) -> Iterator[str | int]:
    if isinstance(part, int):
        yield part
        return
    first, *others = part.split(token)
    yield first
    for other in others:
        yield from (token_id, other)
