"""The id map, with which a model's owner carries an embedding matrix over to an adapted tokenizer."""

from tok.base.files import to_json
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.saving import ID_MAP_FILE
from tok.tokenizer.vocabulary.id_map import IdMap

VERSION = 1


def id_map_file(old: Backend, new: Backend) -> dict[str, bytes]:
    """Return the file by its name. It has the new id of each old token, and the old ids that spell each new one."""
    ids = IdMap.between(old, new)
    return {ID_MAP_FILE: to_json({"version": VERSION, "old_to_new": ids.old_to_new, "new_tokens": ids.new_tokens})}
