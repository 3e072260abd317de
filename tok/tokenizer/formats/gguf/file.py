"""A GGUF file as a tokenizer: read from any model, and written with a vocabulary alone."""

import io
import re
from collections.abc import Iterable
from typing import Any

from tok.base.errors import TokError, listed
from tok.options.groups import RankFileOptions
from tok.tokenizer.config import Config
from tok.tokenizer.families.family import Family
from tok.tokenizer.families.json_family import JsonFamily
from tok.tokenizer.formats import gguf_metadata, proof
from tok.tokenizer.formats.file_kind import FileKind, Folder, Inexact, MainFile
from tok.tokenizer.formats.gguf import pretokenizers, vocabularies
from tok.tokenizer.formats.gguf.vocabularies import PREFIX, Vocabulary
from tok.tokenizer.hf import spec as specs
from tok.tokenizer.hf.scored_pieces import CONTROL, NORMAL, UNUSED, USER_DEFINED
from tok.tokenizer.tokenizer import Tokenizer

_ROLES = {"bos_token": "bos", "eos_token": "eos", "pad_token": "padding", "unk_token": "unknown"}
_TEMPLATE = "tokenizer.chat_template"
_NO_VOCABULARY = re.compile(r"mmproj|imatrix[^-]*$|-(?!00001)\d{5}-of-\d{5}\.gguf$|^\.")
_VARIANT = re.compile(r"[-._](ud-)?([it]?q\d|b?fp?\d\d|mxfp\d)\w*|-00001-of-\d{5}")  # a quantisation, or a first part


class Gguf(FileKind):
    description = "a GGUF file"
    main_files = ("tokenizer.gguf",)
    target = "gguf"
    takes_hints = True

    def main_file(self, folder: Folder) -> str | None:
        return super().main_file(folder) or next(iter(_models_in(folder)), None)

    def recognises(self, file: MainFile) -> bool:
        return file.data.startswith(gguf_metadata.MAGIC)

    def read(self, file: MainFile, hints: RankFileOptions) -> Family:
        if hints.preset or hints.special:
            raise TokError("A GGUF file takes no --preset or --special, only a --pattern.")
        was_picked = file.folder.has_side_files and file.name not in self.main_files  # by Tok, from a folder
        if was_picked and len({_VARIANT.sub("", name.lower()) for name in _models_in(file.folder)}) > 1:
            names = listed(_models_in(file.folder), 4)
            raise TokError(f"It holds the GGUF files of several models: {names}. Give the path of one.")
        return Vocabulary(file.gguf).family(hints.pattern)

    def config(self, file: MainFile, hints: RankFileOptions, family: Family) -> Config:
        found = Vocabulary(file.gguf)
        ids = {role: found.token(key) for role, key in _ROLES.items()}
        roles = {role: family.spellings[i] for role, i in ids.items() if i is not None and i < family.vocab_size}
        templates = {"default": file.gguf.get(_TEMPLATE), "tool_use": file.gguf.get(f"{_TEMPLATE}.tool_use")}
        return Config.read({**roles, "chat_template": templates}, family.vocab, family.specials)

    def write(self, tokenizer: Tokenizer, family: JsonFamily) -> dict[str, bytes]:
        known = _pretokenizer_for(family)
        data = gguf_metadata.packed(_described(tokenizer, family, known.name))
        reloaded = Vocabulary(gguf_metadata.parse(io.BytesIO(data))).family()
        assert isinstance(reloaded, JsonFamily)
        _prove(family, reloaded, known)
        return {self.main_files[0]: data}


def with_vocabulary(names: Iterable[str]) -> list[str]:
    """Of the names of a model's files, those of the GGUF files that should hold its tokenizer."""
    return sorted(name for name in names if name.lower().endswith(".gguf") and not _NO_VOCABULARY.search(name))


def _models_in(folder: Folder) -> list[str]:
    return with_vocabulary(path.name for path in folder.path.iterdir())


def _pretokenizer_for(family: JsonFamily) -> pretokenizers.PreTokenizer:
    if not family.is_byte_level:
        raise Inexact(f"Tok writes GGUF for a byte-level BPE, and it is a {family.kind}.")
    if family.normalizers:
        raise Inexact(f"it normalises text ({listed(family.normalizers)}), and llama.cpp would not.")
    if reason := family.abilities.why_not_mergeable:
        raise Inexact(reason)
    if not (found := pretokenizers.alike(family)):
        raise Inexact(
            "the file can only name one of llama.cpp's pre-tokenizers, and none that Tok knows splits as it does. "
            "Train with the pattern gpt2, llama3 or qwen2."
        )
    return found[0]


def _described(tokenizer: Tokenizer, family: JsonFamily, pretokenizer: str) -> dict[str, Any]:
    spellings, bos = family.spellings, tokenizer.config.bos_token
    types = dict.fromkeys(family.added, USER_DEFINED) | dict.fromkeys(family.specials, CONTROL)
    ranked_last = dict.fromkeys(map(" ".join, reversed(specs.merge_pairs(family.spec))))  # as tokenizers ranks a repeat
    roles = {key: getattr(tokenizer.config, role) for role, key in _ROLES.items()}
    templates = (step["single"] for step in specs.steps(family.spec.get("post_processor")) if step.get("single"))
    described = {
        "model": vocabularies.BYTE_LEVEL,
        "pre": pretokenizer,
        "tokens": [spelling or vocabularies.filler(i) for i, spelling in enumerate(spellings)],
        "token_type": [types.get(spelling, NORMAL) if spelling else UNUSED for spelling in spellings],
        "merges": list(reversed(ranked_last)),
        **{f"{key}_token_id": family.vocab[token] for key, token in roles.items() if token},
        "add_bos_token": bool(bos) and any(parts[0].get("SpecialToken", {}).get("id") == bos for parts in templates),
    }
    return {
        "general.architecture": "llama",  # llama.cpp wants one, even with no tensors
        **{PREFIX + key: value for key, value in described.items()},
        **({_TEMPLATE: tokenizer.config.chat_template} if tokenizer.config.chat_template else {}),
    }


def _prove(family: JsonFamily, reloaded: JsonFamily, known: pretokenizers.PreTokenizer) -> None:
    for token in family.spec["added_tokens"]:
        if flags := [flag for flag in ("single_word", "lstrip", "rstrip") if token.get(flag)]:
            raise Inexact(f"the file cannot say that {token['content']!r} has {listed(flags)} set.")
    # Too few for a spread of tokens to meet: those that hang on a whole-piece lookup, or on how a text ends.
    whole = []
    if known.ignore_merges != family.bpe.ignore_merges:
        whole = [family.surfaces[i] for i in (*family.bpe.irregular, *family.bpe.unreachable())]
    endings = [text for token in family.surfaces if re.match(r"\s*[\r\n]", text := token.decode(errors="replace"))]
    extra = [*endings, *(token.decode(errors="ignore") for token in whole)]
    if example := proof.first_difference(family, reloaded.plain_ids, extra=extra):
        raise Inexact(f"llama.cpp's nearest pre-tokenizer, {known.name}, encodes differently. {example}")
    if known.flaw:
        raise Inexact(
            f"its pre-tokenizer is {known.name}. {known.caveat} The patterns gpt2, llama3 and qwen2 are exact."
        )
