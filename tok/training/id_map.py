"""What a model's owner needs to carry an embedding matrix over to an adapted tokenizer."""

from tok.base.files import to_json
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.vocabulary import vocabulary_of

VERSION = 1


def id_map(old: Backend, new: Backend) -> bytes:
    old_to_new = [None if spelling is None else new.vocab.get(spelling) for spelling in old.token_strings]
    new_tokens = vocabulary_of(old).old_ids_of_new_tokens(new)
    return to_json({"version": VERSION, "old_to_new": old_to_new, "new_tokens": new_tokens})
