"""A `tokenizer.json`, run by the tokenizers library."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import orjson

from tok.base.errors import TokError
from tok.base.files import parse_json
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS, token_to_bytes
from tok.tokenizer.tokenizer_json.bpe import Bpe
from tok.tokenizer.tokenizer_json.engine import Engine, Ids
from tok.tokenizer.tokenizer_json.pretokenizer import PreTokenizer


class TokenizersBackend(Backend):
    file_name = "tokenizer.json"
    states_wrapping = True
    # For one from a model's folder: gives the class that transformers picks there, and what that makes of the file.
    rebuilt_by_transformers: Callable[[], tuple[str, specs.Spec] | None] | None = None

    def __init__(self, data: bytes, spec: specs.Spec | None = None) -> None:
        self.data = data
        try:
            self._read(spec or parse_json(data, "It"))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise TokError(f"It is not laid out as a tokenizer.json is ({type(error).__name__}: {error}).") from None

    @classmethod
    def of(cls, spec: specs.Spec) -> "TokenizersBackend":
        return cls(orjson.dumps(spec), spec)

    def _read(self, stored: specs.Spec) -> None:
        self.stored_spec = stored
        self.spec = specs.with_added_ids_pinned(specs.as_format_1({"added_tokens": [], **stored}))
        model, own, entries = self.spec["model"], specs.model_vocab(self.spec), self.spec["added_tokens"]
        self.added_tokens = {entry["content"]: own.get(entry["content"], entry["id"]) for entry in entries}
        self.special_tokens = {
            entry["content"]: self.added_tokens[entry["content"]] for entry in entries if entry["special"]
        }
        self.vocab = {**own, **self.added_tokens}
        specs.check_ids(list(self.vocab.values()))
        if set(map(type, self.vocab)) != {str} or not isinstance(model.get("unk_token"), str | None):
            raise TokError("Each of its tokens must be a string.")
        self.model_type = specs.model_type(self.spec)
        if self.spec.get("version") == "2.0":
            self.why_no_json = (
                "it uses parts of format 2.0 that only tokenizers 1.x opens, for example a piece normalizer."
            )
        self.has_merges = self.model_type == "BPE"
        self.is_byte_level = specs.is_byte_level(self.spec)
        self.kind = "byte-level BPE" if self.is_byte_level else self.model_type
        self.pattern = specs.pattern_of(self.spec)
        self.unknown_id = model.get("unk_id", own.get(model.get("unk_token") or ""))
        self.normalizers = specs.step_types(self.spec.get("normalizer"))
        self._spells_bytes = "ByteLevel" in specs.step_types(self.spec.get("pre_tokenizer"))
        self.decodes_by_joining = self.is_byte_level and specs.only_joins(self.spec)
        self.missing_bytes = [byte for byte in range(256) if CHARACTERS[byte] not in own] if self.is_byte_level else []
        if self.has_merges and not isinstance(model.get("merges"), list):
            raise TokError('Its model is a BPE with no list of merges. If it has none, give it "merges": [].')

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.spec)

    @cached_property
    def pretokenizer(self) -> PreTokenizer:
        return PreTokenizer(self.spec)

    @cached_property
    def bpe(self) -> Bpe:
        return Bpe(self.spec, self.vocab, set(self.added_tokens.values()))

    def encode(self, texts: Sequence[str], *, allow_special: bool) -> list[Ids]:
        return self.engine.encode(texts, allow_special=allow_special)

    def pretokens(self, text: str) -> list[bytes] | None:
        return self.pretokenizer.pretokens(text) if self.is_byte_level else None

    def decode(self, ids: list[int]) -> bytes:
        if self.decodes_by_joining:
            return super().decode(ids)
        text, suffix = self.engine.decode(ids), self.spec["model"].get("end_of_word_suffix")
        if suffix and specs.step_types(self.spec.get("decoder")) == ["ByteLevel"]:  # CLIP's leaves this to its class
            text = text.replace(suffix, " ").strip()
        return text.encode()

    def _ordinary_surfaces(self) -> list[bytes]:
        spellings = ["" if spelling in self.added_tokens else spelling or "" for spelling in self.token_strings]
        if not (self.is_byte_level and (joined := token_to_bytes("".join(spellings)))):  # at once, ten times as fast
            return super()._ordinary_surfaces()
        return [joined[start:end] for start, end in pairwise(accumulate(map(len, spellings), initial=0))]

    def _surface(self, spelling: str) -> bytes:
        if self.is_byte_level:
            return token_to_bytes(spelling) or spelling.encode()
        model = self.spec["model"]
        bare = spelling.removeprefix(model.get("continuing_subword_prefix") or "")
        bare = bare.removesuffix(model.get("end_of_word_suffix") or "") or spelling
        return (self._spells_bytes and token_to_bytes(bare)) or super()._surface(" " if bare == self._space else bare)

    @cached_property
    def _space(self) -> str | None:
        """What its normalizer writes for a space, such as wav2vec2's `|`."""
        steps = specs.steps(self.spec.get("normalizer"))
        return next((step.get("content") for step in steps if step.get("pattern") == {"String": " "}), None) or None
