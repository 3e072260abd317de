"""The backend for a `tokenizer.json`, which the tokenizers library runs."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import orjson

from tok.base.errors import TokError
from tok.base.files import parse_json
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.tokenizer_json import character_models
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS, token_to_bytes
from tok.tokenizer.tokenizer_json.bpe import Bpe
from tok.tokenizer.tokenizer_json.engine import Engine, Ids
from tok.tokenizer.tokenizer_json.from_format_2 import as_format_1
from tok.tokenizer.tokenizer_json.pretokenizer import PreTokenizer

_ONLY_IN_FORMAT_2 = "it uses parts of format 2.0 that only tokenizers 1.x opens, for example a piece normalizer."


class TokenizersBackend(Backend):
    file_name = "tokenizer.json"
    states_wrapping = True
    # A file from a model's folder has this. It returns the class that transformers picks there, and the content that
    # the class makes of the file.
    rebuilt_by_transformers: Callable[[], tuple[str, specs.Spec] | None] | None = None

    def __init__(self, data: bytes, spec: specs.Spec | None = None) -> None:
        """Open the content of a file. Give `spec` if it is parsed already."""
        self.data = data
        try:
            self.stored_spec = spec or parse_json(data, "It")
            # This is the content as both versions of tokenizers read it, with the ids that the file states.
            self.spec = specs.with_added_ids_pinned(as_format_1({"added_tokens": [], **self.stored_spec}))
            self._read_vocabulary()
            self._read_steps()
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise TokError(f"It is not laid out as a tokenizer.json is ({type(error).__name__}: {error}).") from None

    @classmethod
    def of(cls, spec: specs.Spec) -> "TokenizersBackend":
        return cls(orjson.dumps(spec), spec)

    def _read_vocabulary(self) -> None:
        model = self.spec["model"]
        model_vocab = specs.model_vocab(self.spec)
        entries = self.spec["added_tokens"]
        self.added_tokens = {entry["content"]: model_vocab.get(entry["content"], entry["id"]) for entry in entries}
        special_tokens = [entry["content"] for entry in entries if entry["special"]]
        self.special_tokens = {token: self.added_tokens[token] for token in special_tokens}
        self.vocab = {**model_vocab, **self.added_tokens}
        specs.check_ids(list(self.vocab.values()))
        if set(map(type, self.vocab)) != {str} or not isinstance(model.get("unk_token"), str | None):
            raise TokError("Each of its tokens must be a string.")

        self.model_type = specs.model_type(self.spec)
        self.has_merges = self.model_type == "BPE"
        self.is_byte_level = specs.is_byte_level(self.spec)
        self.kind = "byte-level BPE" if self.is_byte_level else self.model_type
        self.unknown_id = model.get("unk_id", model_vocab.get(model.get("unk_token") or ""))
        if self.is_byte_level:
            self.missing_bytes = [byte for byte in range(256) if CHARACTERS[byte] not in model_vocab]
        if self.has_merges and not isinstance(model.get("merges"), list):
            raise TokError('Its model is a BPE with no list of merges. If it has none, give it "merges": [].')

    def _read_steps(self) -> None:
        self.pattern = specs.pattern_of(self.spec) or character_models.pattern_of(self.spec)
        self.normalizers = specs.step_types(self.spec.get("normalizer"))
        self.has_byte_level_step = "ByteLevel" in specs.step_types(self.spec.get("pre_tokenizer"))
        self.decodes_by_joining = self.is_byte_level and specs.decoder_only_joins(self.spec)
        if self.spec.get("version") == "2.0":
            self.why_no_json = _ONLY_IN_FORMAT_2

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
        return self.pretokenizer.pretokens(text) if self.is_byte_level or self.pattern else None

    def decode(self, ids: list[int]) -> bytes:
        if self.decodes_by_joining:
            return super().decode(ids)
        text = self.engine.decode(ids)
        suffix = self.spec["model"].get("end_of_word_suffix")
        if suffix and specs.step_types(self.spec.get("decoder")) == ["ByteLevel"]:
            text = text.replace(suffix, " ").strip()  # CLIP's file leaves this step to its class in transformers.
        return text.encode()

    def _ordinary_token_bytes(self) -> list[bytes]:
        if self.is_byte_level:  # Converting all the tokens as one string is ten times as fast.
            tokens = ["" if token in self.added_tokens else token or "" for token in self.token_strings]
            if joined := token_to_bytes("".join(tokens)):
                bounds = accumulate(map(len, tokens), initial=0)
                return [joined[start:end] for start, end in pairwise(bounds)]
        return super()._ordinary_token_bytes()

    def _bytes_of(self, token: str) -> bytes:
        if self.is_byte_level:
            return token_to_bytes(token) or token.encode()
        model = self.spec["model"]
        bare = token.removeprefix(model.get("continuing_subword_prefix") or "")
        bare = bare.removesuffix(model.get("end_of_word_suffix") or "") or token
        if self.has_byte_level_step and (data := token_to_bytes(bare)):
            return data
        if bare == self._space_replacement:
            return b" "
        return super()._bytes_of(bare)

    @cached_property
    def _space_replacement(self) -> str | None:
        """What the normalizer writes for a space, such as wav2vec2's `|`."""
        for step in specs.steps(self.spec.get("normalizer")):
            if step.get("pattern") == {"String": " "}:
                return step.get("content") or None
        return None
