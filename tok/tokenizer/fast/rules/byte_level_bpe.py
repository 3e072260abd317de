"""Which byte-level BPEs the fast path can serve, in whole or in part."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from tok.base.errors import listed
from tok.pretokens import patterns
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.fast.rules import any_bpe, any_file
from tok.tokenizer.fast.spec import FastPathSpec, Prefix
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import NEVER_IN_UTF8, token_to_bytes

# The Digits step follows the Unicode version of the library's compiler. New digits come with new scripts, whose
# characters start with these bytes.
_RARE_SCRIPTS = [bytes([0xF0, second]) for second in (*range(0x90, 0x9D), 0x9E)]
# tokenizers 0.23 and 1.x split by DeepSeek's pattern differently at the unassigned code points among the kana.
_UNASSIGNED_KANA = [character.encode() for character in "\u3040\u3097\u3098"]


class Capabilities(NamedTuple):
    """Which parts of the fast path fit a tokenizer. A reason starts in lower case, and is None if there is none."""

    scanner: str | None = None  # the name of the compiled scanner that finds the same pre-tokens
    why_not_mergeable: str | None = "it is not a byte-level BPE."  # why the merge kernel may give other ids
    why_not_plain: str | None = (
        "it is not a byte-level BPE."  # why it is more than a pattern, bytes, merges and added tokens
    )


def fast_path_spec(backend: TokenizersBackend) -> FastPathSpec | str:
    """Return how the fast path encodes with a byte-level BPE, or the reason why it cannot."""
    splits, adds_space = specs.splits_of(backend.spec) or ([], False)
    scanner = patterns.scanner_of(splits)
    if not scanner:
        return any_file.UNKNOWN_PATTERN
    composes, normalizers = any_file.after_nfc(backend)
    if normalizers:
        return any_file.normalizes(backend)
    problems = chain(
        any_bpe.problems_with_bpe(backend),
        any_file.problems_with_lengths(backend.added_tokens),
        _problems_with_decoding(backend),
    )
    if problem := next(problems, None):
        return problem

    unusual = [bytes([byte]) for byte in backend.missing_bytes if byte not in NEVER_IN_UTF8]
    if patterns.DIGITS in splits:
        unusual += _RARE_SCRIPTS
    if scanner == "deepseek3":
        unusual += _UNASSIGNED_KANA
    # A prefix space after each added token changes the text, which only the library's path checks and reports.
    added_tokens = any_file.added_tokens_of(backend, all_unusual=adds_space)
    prefix = Prefix.UNLESS_THERE if adds_space else Prefix.NEVER
    return FastPathSpec(scanner, added_tokens, unusual, composes=composes, prefix=prefix)


def capabilities(backend: TokenizersBackend) -> Capabilities:
    splitting_problem = next(_problems_with_splitting(backend), None)
    merging_problem = next(_problems_with_merging(backend), None)
    round_trip_problem = next(_problems_with_round_trip(backend), None)
    scanner = None
    if not splitting_problem and not backend.normalizers:
        scanner = patterns.scanner_of([backend.pattern or ""])
    return Capabilities(scanner, merging_problem, round_trip_problem or splitting_problem or merging_problem)


def _problems_with_splitting(backend: TokenizersBackend) -> Iterator[str]:
    """Yield the reasons why one pattern alone does not give the pre-tokens between added tokens."""
    if backend.pattern is None:
        steps = listed(specs.step_types(backend.spec.get("pre_tokenizer")))
        yield f"it does not just split by one pattern and then spell bytes. For example, its steps are {steps}."
    yield from any_file.problems_with_file(backend)


def _problems_with_merging(backend: TokenizersBackend) -> Iterator[str]:
    """Yield the reasons why the merge kernel may not give a pre-token's ids."""
    model = backend.spec["model"]
    yield from any_bpe.problems_with_model(backend)
    if backend.missing_bytes and (model.get("unk_token") is not None or model.get("byte_fallback")):
        yield f"it puts other tokens for the bytes that it lacks, for example for 0x{backend.missing_bytes[0]:02X}."
    steps = specs.step_types(backend.spec.get("pre_tokenizer"))
    if not model.get("byte_level") and steps.index("ByteLevel") != len(steps) - 1:
        yield f"it works on text after spelling its bytes. For example, its steps are {listed(steps)}."


def _problems_with_round_trip(backend: TokenizersBackend) -> Iterator[str]:
    """Yield the reasons why encoding and decoding may change a text."""
    if backend.normalizers:
        yield any_file.normalizes(backend)
    if missing := backend.missing_bytes:
        yield f"it lacks {len(missing)} of the 256 bytes. For example, it has no 0x{missing[0]:02X}."
    yield from _problems_with_decoding(backend)


def _problems_with_decoding(backend: TokenizersBackend) -> Iterator[str]:
    if not backend.decodes_by_joining:
        steps = listed(specs.step_types(backend.spec["decoder"]))
        yield f"its decoder does more than join bytes. For example, its steps are {steps}."
    for token, token_id in backend.added_tokens.items():
        reads_as_other_bytes = token_to_bytes(token) not in (None, token.encode())
        if reads_as_other_bytes and _model_can_produce(backend, token, token_id):
            yield f"some special tokens also stand for other text, for example {token!r}."


def _model_can_produce(backend: TokenizersBackend, token: str, token_id: int) -> bool:
    return len(token) == 1 or backend.bpe.ignore_merges or token_id in backend.bpe.merges[:, 2]
