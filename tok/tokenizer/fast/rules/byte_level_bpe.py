"""Which of Tok's own code may stand in for a tokenizer's library.

Everything here is a list of what is known to be safe: a key, flag or step that is not listed leaves the work to the
library. `tests/tokenizer/test_mutated_files.py` holds the lists to that library's results.
"""

import unicodedata
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

from tok.base.errors import listed
from tok.pretokens import patterns
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.fast.spec import Added, FastPathSpec, Prefix, Role
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import NEVER_IN_UTF8, token_to_bytes
from tok.tokenizer.tokenizer_json.spec import ANY, FLAG

NOT_A_BPE = "it is not a BPE."
_LONGEST_ADDED = 256  # bytes. Finding added tokens may take this many steps a byte
# The Digits step follows the Unicode of the library's compiler. New digits come with new scripts, which start so.
_RARE_SCRIPTS = [bytes([0xF0, second]) for second in (*range(0x90, 0x9D), 0x9E)]
# tokenizers 0.23 and 1.x split DeepSeek's pattern differently at the unassigned codes among the kana.
_UNASSIGNED_KANA = [character.encode() for character in "\u3040\u3097\u3098"]
_MOST_MERGES = 2_000_000  # a rank has 21 bits
_FILE = {
    "version": ("1.0",),
    **dict.fromkeys(("truncation", "padding", "post_processor"), ANY),  # Tok never applies these
    **dict.fromkeys(("added_tokens", "normalizer", "pre_tokenizer", "decoder", "model"), ANY),  # judged one by one
}
_MODEL = {
    "type": ("BPE",),
    **dict.fromkeys(("vocab", "merges", "dropout", "unk_token"), ANY),
    **dict.fromkeys(("continuing_subword_prefix", "end_of_word_suffix"), (None, "")),
    **dict.fromkeys(("ignore_merges", "fuse_unk", "byte_fallback", "byte_level"), (None, *FLAG)),
}
_ADDED = {"id": ANY, "content": ANY, **dict.fromkeys(specs.ADDED_FLAGS, FLAG)}


class Capabilities(NamedTuple):
    """Each reason is a sentence that starts in lower case, and is None where nothing is in the way."""

    scanner: str | None = None  # the compiled scanner that finds the same pieces
    why_not_mergeable: str | None = "it is not a byte-level BPE."  # do the compiled merges give a piece's ids?
    why_not_plain: str | None = "it is not a byte-level BPE."  # is it just a pattern, all 256 bytes and merges?


def abilities_of(backend: TokenizersBackend) -> Capabilities:
    if not backend.is_byte_level:
        return Capabilities()
    splitting, merging = next(_against_one_pattern(backend), None), next(_against_compiled_merges(backend), None)
    scanner = None if splitting or backend.normalizers else patterns.scanner_of([backend.pattern or ""])
    return Capabilities(scanner, merging, next(_against_keeping_text(backend), splitting or merging))


def byte_level_outline(backend: TokenizersBackend) -> FastPathSpec | str:
    """How the compiled path encodes with it, or why it cannot."""
    spec = backend.spec
    splits, adds_space = specs.splits_of(spec) or ([], False)
    if not (scanner := patterns.scanner_of(splits)):
        return "the fast encoder does not know its split pattern."
    normalizers = list(specs.steps(spec.get("normalizer")))
    if normalizers not in ([], [{"type": "NFC"}]):
        return f"it normalises text ({listed(backend.normalizers)})."
    if reason := next(
        chain(against_any_bpe(backend), against_finding(backend.added_tokens), _against_joining(backend)), None
    ):
        return reason
    if normalizers and not all(unicodedata.is_normalized("NFC", content) for content in backend.added_tokens):
        return "its normalizer changes some of its added tokens."
    unusual = [bytes([byte]) for byte in backend.missing_bytes if byte not in NEVER_IN_UTF8]
    unusual += _RARE_SCRIPTS if patterns.DIGITS in splits else []
    unusual += _UNASSIGNED_KANA if scanner == "deepseek3" else []
    added = added_tokens(backend, are_unusual=adds_space)  # a space after each is a change to report
    return FastPathSpec(scanner, added, unusual, bool(normalizers), Prefix.UNLESS_THERE if adds_space else Prefix.NEVER)


def added_tokens(backend: TokenizersBackend, *, are_unusual: bool) -> list[Added]:
    """Those that take spaces with them, or look at their neighbours, are unusual in any case."""

    def role(token: Mapping[str, Any]) -> Role:
        if are_unusual or any(token.get(flag, True) for flag in ("single_word", "lstrip", "rstrip")):
            return Role.UNUSUAL
        return Role.NORMALISED if token.get("normalized") else Role.RAW

    tokens = backend.spec["added_tokens"]
    return [
        Added(each["content"], backend.added_tokens[each["content"]], role(each), each["special"]) for each in tokens
    ]


def against_finding(added: Collection[str]) -> Iterator[str]:
    if not all(0 < len(content.encode()) <= _LONGEST_ADDED for content in added):
        yield f"some added tokens are empty, or longer than {_LONGEST_ADDED} bytes."


def against_any_bpe(backend: TokenizersBackend) -> Iterator[str]:
    yield from _against_the_file(backend)
    yield from _against_the_model(backend)
    if len(backend.added_tokens) < len(backend.spec["added_tokens"]):
        yield "it lists an added token twice."


def _against_one_pattern(backend: TokenizersBackend) -> Iterator[str]:
    if ordinary := [content for content in backend.added_tokens if content not in backend.special_tokens]:
        yield f"it has added tokens that are not special, for example {ordinary[0]!r}."
    if backend.pattern is None:
        steps = listed(specs.step_types(backend.spec.get("pre_tokenizer")))
        yield f"it does not just split by one pattern and then spell bytes. For example, its steps are {steps}."
    yield from _against_the_file(backend)


def _against_the_file(backend: TokenizersBackend) -> Iterator[str]:
    yield from _unlisted(backend.spec, _FILE)
    for token in backend.spec["added_tokens"]:
        yield from _unlisted(token, _ADDED)


def _against_the_model(backend: TokenizersBackend) -> Iterator[str]:
    model = backend.spec["model"]
    yield from _unlisted(model, _MODEL)
    for token_id, spellings in backend.shared_ids.items():
        yield f"some tokens share an id, for example {spellings[0]!r} and {spellings[1]!r} ({token_id})."
    if len(model["merges"]) >= _MOST_MERGES:
        yield f"it has {_MOST_MERGES:,} merges or more."


def _against_compiled_merges(backend: TokenizersBackend) -> Iterator[str]:
    model = backend.spec["model"]
    yield from _against_the_model(backend)
    if backend.missing_bytes and (model.get("unk_token") is not None or model.get("byte_fallback")):
        yield f"it puts other tokens for the bytes that it lacks, for example for 0x{backend.missing_bytes[0]:02X}."
    kinds = specs.step_types(backend.spec.get("pre_tokenizer"))
    if not model.get("byte_level") and kinds.index("ByteLevel") != len(kinds) - 1:
        yield f"it works on text after spelling its bytes. For example, its steps are {listed(kinds)}."


def _against_keeping_text(backend: TokenizersBackend) -> Iterator[str]:
    if backend.normalizers:
        yield f"it normalises text ({listed(backend.normalizers)})."
    if missing := backend.missing_bytes:
        yield f"it lacks {len(missing)} of the 256 bytes. For example, it has no 0x{missing[0]:02X}."
    yield from _against_joining(backend)


def _against_joining(backend: TokenizersBackend) -> Iterator[str]:
    if not backend.decodes_by_joining:
        steps = listed(specs.step_types(backend.spec["decoder"]))
        yield f"its decoder does more than join bytes. For example, its steps are {steps}."
    for content, token_id in backend.added_tokens.items():
        if token_to_bytes(content) not in (None, content.encode()) and (
            len(content) == 1 or backend.bpe.ignore_merges or token_id in backend.bpe.merges[:, 2]
        ):
            yield f"some special tokens also stand for other text, for example {content!r}."


def _unlisted(settings: Mapping[str, Any], known: specs.Allowed) -> Iterator[str]:
    for key in specs.unlisted(settings, known):
        yield f"it has settings that only its library knows, for example {key}: {settings[key]!r:.60}."
