"""`tokenizer.json`, and the folder that transformers opens."""

import orjson

from tok.options.groups import RankFileOptions
from tok.tokenizer.families.json_family import JsonFamily
from tok.tokenizer.formats import proof
from tok.tokenizer.formats.file_kind import FileKind, Inexact, MainFile, Written
from tok.tokenizer.hf.engine import Engine
from tok.tokenizer.tokenizer import Tokenizer


class TokenizerJson(FileKind):
    description = "a transformers folder"
    main_files = ("tokenizer.json",)
    target = "hf"

    def recognises(self, file: MainFile) -> bool:
        return isinstance(file.json.get("model"), dict)

    def read(self, file: MainFile, hints: RankFileOptions) -> JsonFamily:
        return JsonFamily(file.data, file.json)

    def write(self, tokenizer: Tokenizer, family: JsonFamily) -> Written:
        files = tokenizer.own_files()
        if family.spec != family.stored_spec:  # as stored, other libraries would refuse it or move its added tokens
            files[family.file_name] = orjson.dumps(family.spec)
        reloaded, added = Engine(orjson.loads(files[family.file_name])), list(family.added)
        for content, ids in zip(added, reloaded.encode(added, allow_special=True), strict=True):
            if family.added[content] not in ids:
                raise Inexact(f"for example, {content!r} has id {family.added[content]} but encodes as {ids.tolist()}.")
        return Written(files, proof.changes(family, reloaded.encode))
