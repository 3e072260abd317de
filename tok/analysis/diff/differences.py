"""Comparing two tokenizers' files part by part, and suggesting texts that are likely to show each difference."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import unified_diff
from itertools import groupby, islice, product
from typing import Any, NamedTuple

from tok.analysis.token_spelling import is_whole_text, readable
from tok.analysis.vocab.token_table import ordinary_tokens
from tok.base.errors import listed
from tok.base.units import counted
from tok.pretokens import patterns
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend, model_proto
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import ALL_ROLES
from tok.tokenizer.io.formats.gguf.pretokenizers import texts_that_tell_patterns_apart
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.wrapping import Wrapping

Pair = Sequence[Tokenizer]
Merge = tuple[bytes, bytes]

_MAX_PROBES = 300  # for each difference
_MAX_NAMED = 5
_LONGEST_SETTING = 300  # in characters
_MODEL_SETTINGS = ("unk_token", "unk_id", "fuse_unk", "byte_fallback", "ignore_merges", "max_input_chars_per_word")
_AFFIXES = ("continuing_subword_prefix", "end_of_word_suffix")


class FileDifference(NamedTuple):
    """Something that the two tokenizers' files disagree on."""

    part: str
    message: str
    probes: Sequence[bytes] = ()  # texts that the two are likely to encode differently
    is_certain: bool = True  # if False, an exact conversion may differ like this, so only an example shows it matters
    subject: str = ""  # what is compared, where each tokenizer has a value of its own
    values: Sequence[str] = ()  # those two values


def file_differences(pair: Pair) -> list[FileDifference]:
    finders = (
        _vocabulary,
        _merges,
        _added_tokens_and_roles,
        _settings,
        _chat_templates,
        _wrapping,
        _settings_for_others,
    )
    return [difference for find in finders for difference in find(pair)]


def _tokens(backend: Backend) -> list[bytes]:
    """Return the tokens by id, spelled alike for every model type."""
    if backend.is_byte_level:
        return backend.token_bytes
    return [(spelling or "").replace(SPACE_MARK, " ").encode() for spelling in backend.token_strings]


def _tokens_in_words(tokens: Sequence[bytes]) -> str:
    return listed(map(readable, tokens), _MAX_NAMED)


def _changed_keys(first: Mapping[Any, Any], second: Mapping[Any, Any]) -> list[Any]:
    """Return the keys that both mappings have, with different values."""
    return [key for key, value in first.items() if second.get(key, value) != value]


def _table_differences(
    part: str, noun: str, pair: Pair, tables: Sequence[dict[bytes, int]]
) -> Iterator[FileDifference]:
    """Compare two tables of ids by token: report the tokens that only one has, and those whose id differs."""
    first, second = tables
    unshared = [token for token in first if token not in second], [token for token in second if token not in first]
    values = [f"{len(only):,}: {_tokens_in_words(only)}" if only else "none" for only in unshared]
    for tokenizer, only in zip(pair, unshared, strict=True):
        if only:
            message = f"{counted(len(only), noun)} only in {tokenizer.name}: {_tokens_in_words(only)}"
            yield FileDifference(
                part, message, only[:_MAX_PROBES], subject=f"{noun.capitalize()}s that the other lacks", values=values
            )
    if moved := _changed_keys(first, second):
        example = f"The first has id {first[moved[0]]} in {pair[0].name} and {second[moved[0]]} in {pair[1].name}."
        yield FileDifference(
            part,
            f"{counted(len(moved), noun)} with another id: {_tokens_in_words(moved)}. {example}",
            moved[:_MAX_PROBES],
        )


def _vocabulary(pair: Pair) -> Iterator[FileDifference]:
    """Compare the ordinary tokens, which are matched and counted as `tok vocab` does beside another tokenizer."""
    tables = [ordinary_tokens(tokenizer) for tokenizer in pair]
    learned = []
    for table, backend in zip(tables, (tokenizer.backend for tokenizer in pair), strict=True):
        added = () if backend.special_tokens_are_bytes else set(backend.added_tokens.values())
        learned.append({token: token_id for token, token_id in table.items() if token_id not in added})
    if learned[0] != learned[1]:  # added tokens alone are a difference of their own
        yield from _table_differences("vocabulary", "token", pair, tables)


def _merges(pair: Pair) -> Iterator[FileDifference]:
    if not all(tokenizer.backend.has_merges for tokenizer in pair):
        return
    lists: list[list[Merge]] = []
    for tokenizer in pair:
        tokens = _tokens(tokenizer.backend)
        rows = tokenizer.backend.bpe.merges.tolist()
        lists.append([(tokens[left], tokens[right]) for left, right, _ in rows])
    if lists[0] == lists[1]:
        return
    # A rank file lists every way to build a token, or only the one that is taken.
    built = [[token for token, _ in groupby(map(b"".join, merges))] for merges in lists]
    is_certain = built[0] != built[1]
    sets = list(map(set, lists))
    for tokenizer, own, other in zip(pair, lists, reversed(sets), strict=True):
        if only := [merge for merge in own if merge not in other]:
            message = f"{counted(len(only), 'merge')} only in {tokenizer.name}, such as {_merge_in_words(only[0])}"
            yield FileDifference("merges", message, list(map(b"".join, only[:_MAX_PROBES])), is_certain)
    both = sets[0] & sets[1]
    shared = ([merge for merge in dict.fromkeys(merges) if merge in both] for merges in lists)
    moved = [(one, other) for one, other in zip(*shared, strict=True) if one != other]
    if moved:
        first, second = map(_merge_in_words, moved[0])
        message = f"Shared merges come in another order, first {first} against {second}"
        probes = [
            text for merge in {*moved[0], *moved[-1]} for text in islice(_competing_texts(merge, lists[0]), _MAX_PROBES)
        ]
        yield FileDifference("merges", message, sorted(probes), is_certain)


def _merge_in_words(merge: Merge) -> str:
    return " + ".join(map(readable, merge))


def _competing_texts(merge: Merge, merges: list[Merge]) -> Iterator[bytes]:
    """Yield texts in which another merge competes for one of this merge's parts."""
    for left, right in merges:
        if left == merge[1]:
            yield b"".join((*merge, right))
        if right == merge[0]:
            yield b"".join((left, *merge))


def _added_tokens_and_roles(pair: Pair) -> Iterator[FileDifference]:
    added = [{token.encode(): i for token, i in tokenizer.backend.added_tokens.items()} for tokenizer in pair]
    yield from _table_differences("specials", "added token", pair, added)
    normalises = any(isinstance(each.backend, TokenizersBackend) and each.backend.normalizers for each in pair)
    flags = [flag for flag in specs.ADDED_FLAGS if flag != "normalized" or normalises]
    first, second = (_matching_flags(tokenizer.backend, flags) for tokenizer in pair)
    if changed := [token.encode() for token in _changed_keys(first, second)]:
        probes = [text for token in changed[:_MAX_PROBES] for text in (token, b"a %s b" % token, b"a%sb" % token)]
        message = f"{counted(len(changed), 'added token')} matched by other rules: {_tokens_in_words(changed)}"
        yield FileDifference("specials", message, [*probes, *map(bytes.swapcase, probes)], is_certain=False)
    roles = [{role: getattr(each.config, role) for role in ALL_ROLES} | dict(each.config.other_roles) for each in pair]
    for role in roles[0] | roles[1]:
        one, other = (own.get(role) for own in roles)
        if one != other:
            yield _value_difference("specials", role, pair, (one, other), is_certain=bool(one and other))


def _matching_flags(backend: Backend, flags: list[str]) -> dict[str, list[str]]:
    """Return the flags that are set on each added token, such as `lstrip`, which decide where it matches."""
    added_tokens = backend.spec["added_tokens"] if isinstance(backend, TokenizersBackend) else []
    return {token["content"]: list(filter(token.get, flags)) for token in added_tokens}


def _settings(pair: Pair) -> Iterator[FileDifference]:
    first, second = (_settings_of(tokenizer.backend) for tokenizer in pair)
    for (part, name), value in first.items():
        other = second.get((part, name), value)
        if other == value:
            continue
        if name == "scores":
            if changed := [token.replace(SPACE_MARK, " ").encode() for token in _changed_keys(value, other)]:
                yield FileDifference(
                    part,
                    f"{counted(len(changed), 'token')} with another score: {_tokens_in_words(changed)}",
                    changed[:_MAX_PROBES],
                )
        elif part == "pattern":
            # GGUF stores only a pattern's name, so a conversion may spell the same pattern another way.
            is_certain = not all(tokenizer.backend.is_byte_level for tokenizer in pair)
            yield _value_difference(
                part, name, pair, (value, other), list(map(str.encode, texts_that_tell_patterns_apart())), is_certain
            )
        else:
            yield _value_difference(part, name, pair, (value, other), is_certain=part != "merges")


def _settings_of(backend: Backend) -> dict[tuple[str, str], Any]:
    """Return the settings by their part and name. Only those that both tokenizers have are compared."""
    settings: dict[tuple[str, str], Any] = {("merges", "The model"): backend.kind}
    if isinstance(backend, TokenizersBackend):
        spec = backend.spec
        model = backend.spec["model"]
        settings |= {("merges", f"model.{key}"): model.get(key) or None for key in (*_MODEL_SETTINGS, *_AFFIXES)}
        settings["merges", "scores"] = dict(model["vocab"]) if isinstance(model["vocab"], list) else {}
        settings["normalizer", "The normalizer"] = list(specs.steps(spec.get("normalizer")))
        settings["pattern", "The pre-tokenizer"] = _pretokenizer_of(spec)
    elif isinstance(backend, SentencePieceBackend):
        stored = model_proto(backend.data)
        settings["merges", "scores"] = {entry.piece: entry.score for entry in stored.pieces}
        for key in ("precompiled_charsmap", "add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces"):
            settings["normalizer", key] = getattr(stored.normalizer_spec, key)
    return settings


def _pretokenizer_of(spec: specs.Spec) -> object:
    splits = specs.splits_of(spec)
    if not splits:
        return [step | {"trim_offsets": None} for step in specs.steps(spec.get("pre_tokenizer"))]
    expressions, adds_space = splits
    name = patterns.scanner_of(expressions) or " then ".join(map(str, expressions))
    return f"{name} after a first space" if adds_space else name


def _chat_templates(pair: Pair) -> Iterator[FileDifference]:
    one, other = (tokenizer.config.chat_template or "" for tokenizer in pair)
    if one == other:
        return
    if not (one and other):
        owner = pair[0] if one else pair[1]
        yield FileDifference("template", f"Only {owner.name} has a chat template")
        return
    diff = unified_diff(one.splitlines(), other.splitlines(), n=0)
    changed_lines = [line[1:] for line in diff if line[0] in "+-"][2:]  # the first two name the files
    detail = f", first at {_brief(changed_lines[0])}" if changed_lines else " in their line ends"
    yield FileDifference("template", f"The chat templates differ{detail}")


def _wrapping(pair: Pair) -> Iterator[FileDifference]:
    first, second = (Wrapping.of(tokenizer.backend, tokenizer.config) for tokenizer in pair)
    if first != second:
        is_stated = all(tokenizer.backend.states_wrapping for tokenizer in pair)
        values = _wrapping_in_words(first), _wrapping_in_words(second)
        yield _value_difference("template", "Special tokens added around a text", pair, values, is_certain=is_stated)


def _wrapping_in_words(wrapping: Wrapping) -> str:
    sides = {"before": wrapping.before, "after": wrapping.after}
    return " and ".join(f"id {', '.join(map(str, ids))} {side}" for side, ids in sides.items() if ids)


def _settings_for_others(pair: Pair) -> Iterator[FileDifference]:
    first, second = (tokenizer.config.settings for tokenizer in pair)
    if keys := [key for key in {**first, **second} if first.get(key) != second.get(key)]:
        yield FileDifference(
            "settings", f"Settings for other libraries differ: {listed(keys, _MAX_NAMED)}", is_certain=False
        )


def _value_difference(
    part: str, what: str, pair: Pair, values: Sequence[object], probes: Sequence[bytes] = (), is_certain: bool = True
) -> FileDifference:
    words = [_brief(value) for value in values]
    message = f"{what} is {words[0]} in {pair[0].name}, and {words[1]} in {pair[1].name}"
    return FileDifference(part, message, probes, is_certain, what, words)


def _brief(value: object) -> str:
    text = "none" if value in (None, [], "") else _in_words(value)
    return text if len(text) <= _LONGEST_SETTING else f"{text[:_LONGEST_SETTING]}…"


def _in_words(value: object) -> str:
    """Describe a setting, or steps of a tokenizer.json such as `Metaspace (replacement: "▁", split: on)`."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, bytes):
        return f"a table of {counted(len(value), 'byte')}" if value else "none"
    if isinstance(value, list):
        return ", then ".join(map(_in_words, value))
    if isinstance(value, dict):
        settings = ", ".join(
            f'{key}: "{each}"' if isinstance(each, str) else f"{key}: {_in_words(each)}"
            for key, each in value.items()
            if key != "type" and each is not None
        )
        name = value.get("type", "")
        return f"{name} ({settings})" if name and settings else name or settings
    return str(value)


def texts_around(probe: bytes) -> list[str]:
    """Make texts from a token: itself with broken characters completed, and as the start and the end of a word."""
    heads = (b"", b"\xc3", b"\xe4", b"\xf0", b"\xe4\xb8", b"\xf0\x9f")
    tails = (b"", b"\xa0", b"\x9f\x98", b"\x9f\x98\x80")
    for head, tail in product(heads, tails):
        whole = head + probe + tail
        if is_whole_text(whole):
            text = whole.decode()
            return [text, text.removeprefix(" "), f"a{text.removeprefix('##')}"]
    return []
