"""A tokenizer for one short text. The library takes far longer to load a large vocabulary than to encode a page."""

import numpy as np

from tok.tokenizer.families.family import Family
from tok.tokenizer.families.json_family import JsonFamily
from tok.tokenizer.hf import spec as specs
from tok.tokenizer.hf.alphabet import CHARACTERS, spell
from tok.tokenizer.hf.engine import Ids

_END = 4  # the bytes at each end of a token that are looked for


def narrowed(family: Family, text: bytes) -> tuple[Family, Ids] | None:
    """Without tokens that the text cannot hold, and so with the same result; and the real id of each one that stays.

    None unless the merges see the text's own bytes, and nothing else.
    """
    if not (isinstance(family, JsonFamily) and family.pattern) or family.normalizers or family.missing_bytes:
        return None
    model, spelled = family.spec["model"], spell(text)
    found = {spelled[at : at + size] for size in range(2, _END + 1) for at in range(len(spelled))} | {*CHARACTERS}
    kept = [token for token in model["vocab"] if token[:_END] in found and token[-_END:] in found]
    kept += [token for token in (*family.added, model.get("unk_token")) if token in model["vocab"]]
    vocab = {token: index for index, token in enumerate(dict.fromkeys(kept))}
    pairs = specs.as_pairs(model["merges"])
    try:
        merges = [(left, right) for left, right in pairs if right in vocab and left in vocab and left + right in vocab]
    except (TypeError, ValueError):  # the library says what is wrong with them
        return None
    ids = {token: index for index, token in enumerate({**vocab, **family.added})}
    added = [entry | {"id": ids[entry["content"]]} for entry in family.spec["added_tokens"]]
    spec = specs.with_model(family.spec, vocab=vocab, merges=merges) | {"added_tokens": added}
    return JsonFamily.of(spec), np.array([family.vocab[token] for token in ids], np.int32)
