"""What a model's owner needs to carry an embedding matrix over to an adapted tokenizer."""

from collections.abc import Mapping

from tok.base.files import to_json
from tok.tokenizer.families.json_family import JsonFamily

VERSION = 1


def after_extending(old: JsonFamily, new: JsonFamily) -> bytes:
    spelled: dict[int, list[int]] = {}
    for left, right, token in new.bpe.merges[len(old.bpe.merges) :].tolist():
        spelled[token] = spelled.get(left, [left]) + spelled.get(right, [right])
    return _file(old, {token: token for token in old.vocab.values()}, spelled)


def after_pruning(old: JsonFamily, new_id: Mapping[int, int]) -> bytes:
    return _file(old, new_id, {})


def _file(old: JsonFamily, new_id: Mapping[int, int], spelled: Mapping[int, list[int]]) -> bytes:
    old_to_new = [new_id.get(token) for token in range(old.vocab_size)]
    return to_json({"version": VERSION, "old_to_new": old_to_new, "new_tokens": spelled})
