"""Encoding as llama.cpp does, which finds added tokens in another way than tokenizers.

tokenizers takes the leftmost match. llama.cpp takes every match of the longest token, then of the next longest, and
so on. It also decides by their names that some tokens are special, whatever the file says.
"""

from collections.abc import Callable, Collection, Iterator, Mapping

from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison.encoders import Encode
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS

Part = str | int  # some text, or the id of an added token

_ALWAYS_SPECIAL = (
    "</s> <eos> <|endoftext|> <|end_of_text|> <|im_end|> <|end|> <|eot|> <|eot_id|> <|eom_id|> <end_of_turn> <turn|> "
    "<end_of_utterance> <EOT> _<EOT> [EOT] [EOS] <|return|> <|call|> <|calls|> <|flush|> <|tool_response> "
    "<｜end▁of▁sentence｜> <|fim_prefix|> <|fim_suffix|> <|fim_middle|> <|fim_pad|> <|fim_repo|> <|repo_name|> "
    "<|file_sep|> <fim-prefix> <fim-suffix> <fim-middle> <fim-pad> <fim-repo> <fim_prefix> <fim_suffix> <fim_middle> "
    "<fim_pad> <reponame> <PRE> <SUF> <MID> <PAD> [PAD] <REPO> <|code_prefix|> <|code_suffix|> <|code_middle|> "
    "<|prefix|> <|suffix|> <|middle|> <｜fim▁begin｜> <｜fim▁hole｜> <｜fim▁end｜> ▁<PRE> ▁<SUF> ▁<MID> [e~[ "
    "<|ifm|im_end|> <|plamo:fim_prefix|> <|plamo:fim_suffix|> <|plamo:fim_middle|> <|plamo:file_separator|>"
)
_NEVER_SPECIAL = ("<|channel|>", "<|message|>", "<|start|>", "<|constrain|>")
# In a vocabulary that has a token of each of these kinds, `<|end|>` is never special either.
_ANSWER_ENDS = ("<|return|>", "<|flush|>")
_CALL_ENDS = ("<|call|>", "<|calls|>")


def matched_tokens(
    vocab: Mapping[str, int], added: Collection[str], special: Collection[str], *, allow_special: bool
) -> dict[str, int]:
    """Return the tokens that llama.cpp looks for before it splits a text."""
    special_tokens = {*special, *_ALWAYS_SPECIAL.split()}
    tokens = (set(added) - special_tokens).union(_NEVER_SPECIAL)
    if vocab.keys() & _ANSWER_ENDS and vocab.keys() & _CALL_ENDS:
        tokens.add("<|end|>")
    if allow_special:
        tokens |= special_tokens
    return {token: vocab[token] for token in sorted(tokens) if token and token in vocab}


def encoder(backend: TokenizersBackend) -> Encode:
    """Return a function that encodes as llama.cpp does with this byte-level vocabulary."""
    # tokenizers drops a byte that has no token before it merges, and llama.cpp drops it afterwards. So such bytes get
    # ids beyond the vocabulary, which are removed from the result.
    stand_ins = {CHARACTERS[byte]: token_id for token_id, byte in enumerate(backend.missing_bytes, backend.vocab_size)}
    spec = specs.with_model(backend.spec, vocab=specs.model_vocab(backend.spec) | stand_ins)
    ordinary = TokenizersBackend.of(spec | {"added_tokens": [], "normalizer": None})

    def encode_ordinary(texts: list[str]) -> list[list[int]]:
        return [ids[ids < backend.vocab_size].tolist() for ids in ordinary.encode(texts, allow_special=False)]

    return encoder_around(backend.vocab, backend.added_tokens, backend.special_tokens, encode_ordinary)


def encoder_around(
    vocab: Mapping[str, int],
    added: Collection[str],
    special: Collection[str],
    encode_ordinary: Callable[[list[str]], list[list[int]]],
) -> Encode:
    """Return a function that finds added tokens as llama.cpp does, and gives the rest to `encode_ordinary`."""

    def encode(texts: list[str], *, allow_special: bool) -> list[list[int]]:
        tokens = matched_tokens(vocab, added, special, allow_special=allow_special)
        split_texts = list(_split_texts(texts, tokens))
        text_parts = [part for parts in split_texts for part in parts if isinstance(part, str)]
        encoded_parts = iter(encode_ordinary(text_parts))
        rows = []
        for parts in split_texts:
            row: list[int] = []
            for part in parts:
                if isinstance(part, int):
                    row.append(part)
                else:
                    row += next(encoded_parts)
            rows.append(row)
        return rows

    return encode


def _split_texts(texts: list[str], tokens: Mapping[str, int]) -> Iterator[list[Part]]:
    first_characters = {token[0] for token in tokens}
    lengths = set(map(len, tokens))
    for text in texts:
        starts = [at for at, character in enumerate(text) if character in first_characters]
        candidates = {text[start : start + length] for start in starts for length in lengths}
        yield _split_text(text, candidates & tokens.keys(), tokens)


def _split_text(text: str, present: Collection[str], ids: Mapping[str, int]) -> list[Part]:
    # llama.cpp takes tokens of one length in no fixed order. Taking the later one first makes any difference show.
    longest_first = sorted(present, key=lambda token: (len(token.encode()), text.index(token)), reverse=True)
    parts: list[Part] = [text]
    for token in longest_first:
        parts = [smaller for part in parts for smaller in _split_part(part, token, ids[token])]
    return parts


def _split_part(part: Part, token: str, token_id: int) -> Iterator[Part]:
    if isinstance(part, int):
        yield part
        return
    first, *others = part.split(token)
    yield first
    for other in others:
        yield token_id
        yield other
