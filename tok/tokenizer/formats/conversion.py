"""A tokenizer as the files of another library. A conversion is exact, and shown to be, or it is refused."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import orjson

from tok.base.errors import TokError, excerpt, listed
from tok.base.files import to_json
from tok.pieces import patterns
from tok.tokenizer import config as configs
from tok.tokenizer import folders
from tok.tokenizer.families import rewriting
from tok.tokenizer.families.json_family import JsonFamily, split_at
from tok.tokenizer.formats import gpt2_pair, proof, tiktoken_ranks
from tok.tokenizer.formats.loading import RANK_SETTINGS_FILE
from tok.tokenizer.hf.alphabet import unspell
from tok.tokenizer.hf.engine import Engine
from tok.tokenizer.tokenizer import RECORD_VERSION, Tokenizer

TARGETS = {"hf": "a transformers folder", "tiktoken": "a tiktoken rank file", "gpt2": "vocab.json and merges.txt"}

_NO_EQUIVALENT = {
    "SentencePiece": "it picks pieces by score, after its own normalizer. For example, it reads 'a b' as '▁a▁b'",
    "bytes": "its specials share ids with bytes. For example, id 0 is both <eos> and NUL",
}


class _Inexact(Exception):
    pass


def converted(tokenizer: Tokenizer, to: str | None) -> dict[str, bytes]:
    """The files, by name. With no target: a transformers folder where there can be one, else the tokenizer's own."""
    if to not in (None, *TARGETS):
        raise TokError(f"Unknown --to {to!r}. The targets are {listed(TARGETS)}.")
    family = tokenizer.family
    if to is None and not (isinstance(family, JsonFamily) and family.spec.get("version") != "2.0"):
        return tokenizer.files()
    try:
        if not isinstance(family, JsonFamily):
            raise _Inexact(f"{_NO_EQUIVALENT[family.kind]}. Without --to, Tok saves it as it is.")
        files = {"hf": _to_hf, "tiktoken": _to_tiktoken, "gpt2": _to_gpt2}[to or "hf"](tokenizer, family)
        return folders.with_record(files | tokenizer.extra_files, tokenizer.record())
    except _Inexact as reason:
        raise TokError(f"{tokenizer.name} cannot become {TARGETS[to or 'hf']} with the same ids: {reason}") from None


def renamed(tokenizer: Tokenizer, names: Mapping[str, str]) -> Tokenizer:
    family = rewriting.renamed(tokenizer.as_json("have its tokens renamed"), names)
    roles: dict[str, Any] = {
        role: names[name] for role in configs.ROLES if (name := getattr(tokenizer.config, role)) in names
    }
    config = replace(tokenizer.config, **roles)
    if config.chat_template:
        parts = split_at(dict.fromkeys(names, 0), config.chat_template)
        config = replace(config, chat_template="".join(names[p] if i % 2 else p for i, p in enumerate(parts)))
    return Tokenizer(
        family, config, tokenizer.name, {**tokenizer.training, "renamed": dict(names)}, tokenizer.extra_files
    )


def _to_hf(tokenizer: Tokenizer, family: JsonFamily) -> dict[str, bytes]:
    if family.spec.get("version") == "2.0":
        raise _Inexact(
            "it uses parts of format 2.0, which transformers cannot open. For example, its piece normalizer."
        )
    files = tokenizer.own_files()
    if family.spec != family.stored_spec:  # as stored, other libraries would refuse it or move its added tokens
        files[family.file_name] = orjson.dumps(family.spec)
    reloaded, added = Engine(orjson.loads(files[family.file_name])), list(family.added)
    for content, ids in zip(added, reloaded.encode(added, allow_special=True), strict=True):
        if family.added[content] not in ids:
            raise _Inexact(f"for example, {content!r} has id {family.added[content]} but encodes as {ids.tolist()}.")
    _prove(family, lambda texts: [ids.tolist() for ids in reloaded.encode(texts)])
    return files


def _to_tiktoken(tokenizer: Tokenizer, family: JsonFamily) -> dict[str, bytes]:
    pattern = _plain_pattern(family)
    ordinary = {
        unspell(token) or b"": token_id for token, token_id in family.vocab.items() if token not in family.added
    }
    written = tiktoken_ranks.write_ranks({token: rank for token, rank in ordinary.items() if token})
    reloaded = tiktoken_ranks.parse_ranks(written)
    encoder = proof.tiktoken_encoder(reloaded, pattern, family.specials)
    if fault := _first_misbuilt(family, reloaded):
        text = fault.decode(errors="ignore")
        example = proof.first_difference(family, encoder, extra=[text]) or ""
        raise _Inexact(
            f"tiktoken joins by lowest id, and would build {excerpt(text)} otherwise than its merges do. {example}"
        )
    _prove(family, encoder)
    roles = {role: name for role, name in asdict(tokenizer.config).items() if name or role in configs.ROLES}
    settings = {"version": RECORD_VERSION, "pattern": pattern, "special_tokens": family.specials, **roles}
    return {"tokenizer.tiktoken": written, RANK_SETTINGS_FILE: to_json(settings)}


def _to_gpt2(tokenizer: Tokenizer, family: JsonFamily) -> dict[str, bytes]:
    pattern, gpt2 = _plain_pattern(family), patterns.NAMED["gpt2"]
    lines = (f"{family.spellings[left]} {family.spellings[right]}\n" for left, right, _ in family.bpe.merges.tolist())
    merges = "".join(("#version: 0.2\n", *lines))
    vocab = orjson.dumps(family.vocab)
    reloaded = gpt2_pair.from_gpt2_pair(orjson.loads(vocab), merges, gpt2, family.specials)

    def encoder(texts: list[str]) -> list[list[int]]:
        return [ids.tolist() for ids in reloaded.encode(texts, allow_special=False)]

    if pattern != gpt2:
        usual = "For example, the two split '1234567' or 'a\\n\\n' differently."
        example = proof.first_difference(family, encoder) or usual
        raise _Inexact(f"readers of those files assume GPT-2's pattern, and it has another. {example}")
    if family.bpe.ignore_merges and len(family.bpe.irregular):
        raise _Inexact(f"some tokens are found only whole, for example {family.spellings[family.bpe.irregular[0]]!r}.")
    _prove(family, encoder)
    settings = orjson.loads(tokenizer.config.to_file()) | {
        "tokenizer_class": "GPT2Tokenizer",
        "added_tokens_decoder": {
            str(token["id"]): {key: value for key, value in token.items() if key != "id"}
            for token in family.spec["added_tokens"]
        },
    }
    return {"vocab.json": vocab, "merges.txt": merges.encode(), configs.FILE_NAME: to_json(settings)}


def _plain_pattern(family: JsonFamily) -> str:
    """The pattern of a tokenizer that is nothing but a pattern and byte-level merges."""
    if not family.is_byte_level:
        tokens = [family.spellings[i] for i in family.encode(["Hello, worlds"], allow_special=False)[0]]
        raise _Inexact(f"it is a {family.kind} and not a byte-level BPE. For example, 'Hello, worlds' gives {tokens}.")
    if family.spec["model"].get("dropout"):
        raise _Inexact("it drops merges at random, so for example the same word gives other ids each time.")
    if reason := family.abilities.why_not_plain:
        changed = (text for text in ("e\u0301", *proof.AWKWARD) if family.normalizers and not _survives(family, text))
        raise _Inexact(next((f"{reason} For example, it changes {text!a}." for text in changed), reason))
    return family.pattern or ""


def _survives(family: JsonFamily, text: str) -> bool:
    return not family.change(text.encode(), family.encode([text], allow_special=False)[0].tolist())


def _first_misbuilt(family: JsonFamily, table: tiktoken_ranks.Ranks) -> bytes | None:
    """A token that ranks would build in another way or order than the listed merges."""
    merges = [(family.surfaces[left], family.surfaces[right]) for left, right, _ in family.bpe.merges.tolist()]
    results = family.bpe.merges[:, 2]
    if (falls := (results[1:] < results[:-1]).nonzero()[0]).size:
        return family.surfaces[results[falls[0] + 1]]
    listed_merges = set(merges)
    if family.bpe.ignore_merges and listed_merges == set(tiktoken_ranks.every_split(table)):
        return None
    longer = (token for token in table if len(token) > 1)
    return next(
        (token for token in longer if tuple(tiktoken_ranks.lower_parts(token, table)) not in listed_merges), None
    )


def _prove(family: JsonFamily, encoder: proof.Encode) -> None:
    if example := proof.first_difference(family, encoder):
        raise _Inexact(f"the written files, loaded again, encode differently. {example}")
