"""What a model's owner needs to carry an embedding matrix over to an adapted tokenizer."""

from tok.base.files import to_json
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend

VERSION = 1


def id_map(old: TokenizersBackend, new: TokenizersBackend) -> bytes:
    old_to_new = [None if spelling is None else new.vocab.get(spelling) for spelling in old.spellings]
    spelled: dict[int, list[int]] = {}  # the old ids of each new token
    for left, right, token in new.bpe.merges[len(old.bpe.merges) :].tolist():
        spelled[token] = spelled.get(left, [left]) + spelled.get(right, [right])
    for token in new.vocab.values():  # words and specials, which no merge builds
        if token >= old.vocab_size and token not in spelled:
            spelled[token] = old.encode([new.surfaces[token].decode()], allow_special=False)[0].tolist()
    return to_json({"version": VERSION, "old_to_new": old_to_new, "new_tokens": spelled})
