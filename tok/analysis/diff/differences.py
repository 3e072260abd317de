"""What differs between two tokenizers, part by part, and which texts are likely to show it."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import unified_diff
from itertools import groupby, islice, product
from typing import Any, NamedTuple

from tok.analysis.token_spelling import readable
from tok.analysis.vocab.token_table import ordinary_tokens
from tok.base.errors import listed
from tok.base.units import counted
from tok.pretokens import patterns
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import ALL_ROLES
from tok.tokenizer.io.formats.gguf.pretokenizers import trial_texts
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.wrapping import Wrapping

Pair = Sequence[Tokenizer]
Merge = tuple[bytes, bytes]

_TRIED, _NAMED, _LONGEST_SETTING = 300, 5, 300
_MODEL_SETTINGS = ("unk_token", "unk_id", "fuse_unk", "byte_fallback", "ignore_merges", "max_input_chars_per_word")
_AFFIXES = ("continuing_subword_prefix", "end_of_word_suffix")


class Lead(NamedTuple):
    part: str
    message: str
    probes: Sequence[bytes] = ()
    is_certain: bool = True  # otherwise an exact conversion may differ so, and only a text can show that it matters
    subject: str = ""  # for a table: what is compared,
    values: Sequence[str] = ()  # and what each of the two has


def leads(pair: Pair) -> list[Lead]:
    finders = (_vocabulary, _merges, _specials, _settings, _templates, _settings_for_others)
    return [lead for find in finders for lead in find(pair)]


def _tokens(backend: Backend) -> list[bytes]:
    """By id, spelled alike in every family."""
    if backend.is_byte_level:
        return backend.token_bytes
    return [(spelling or "").replace(SPACE_MARK, " ").encode() for spelling in backend.token_strings]


def _named(tokens: Sequence[bytes]) -> str:
    return listed(map(readable, tokens), _NAMED)


def _changed(first: Mapping[Any, Any], second: Mapping[Any, Any]) -> list[Any]:
    return [key for key, value in first.items() if second.get(key, value) != value]


def _tables(part: str, noun: str, pair: Pair, tables: Sequence[dict[bytes, int]]) -> Iterator[Lead]:
    first, second = tables
    unshared = [token for token in first if token not in second], [token for token in second if token not in first]
    values = [f"{len(only):,}: {_named(only)}" if only else "none" for only in unshared]
    for tokenizer, only in zip(pair, unshared, strict=True):
        if only:
            message = f"{counted(len(only), noun)} only in {tokenizer.name}: {_named(only)}"
            yield Lead(
                part, message, only[:_TRIED], subject=f"{noun.capitalize()}s that the other lacks", values=values
            )
    if moved := _changed(first, second):
        example = f"The first has id {first[moved[0]]} in {pair[0].name} and {second[moved[0]]} in {pair[1].name}."
        yield Lead(part, f"{counted(len(moved), noun)} with another id: {_named(moved)}. {example}", moved[:_TRIED])


def _vocabulary(pair: Pair) -> Iterator[Lead]:
    """Tokens are matched and counted as in a listing beside another tokenizer."""
    tables = [ordinary_tokens(tokenizer) for tokenizer in pair]
    learned = []
    for table, backend in zip(tables, (tokenizer.backend for tokenizer in pair), strict=True):
        added = () if backend.special_tokens_are_bytes else set(backend.added_tokens.values())
        learned.append({token: token_id for token, token_id in table.items() if token_id not in added})
    if learned[0] != learned[1]:  # added tokens alone are a difference of their own
        yield from _tables("vocabulary", "token", pair, tables)


def _merges(pair: Pair) -> Iterator[Lead]:
    if not all(tokenizer.backend.has_merges for tokenizer in pair):
        return
    lists: list[list[Merge]] = []
    for tokenizer in pair:
        tokens, rows = _tokens(tokenizer.backend), tokenizer.backend.bpe.merges.tolist()
        lists.append([(tokens[left], tokens[right]) for left, right, _ in rows])
    if lists[0] == lists[1]:
        return
    # A rank file lists every way to build a token, or only the one that is taken.
    built = [[token for token, _ in groupby(map(b"".join, merges))] for merges in lists]
    is_certain, sets = built[0] != built[1], list(map(set, lists))
    for tokenizer, own, other in zip(pair, lists, reversed(sets), strict=True):
        if only := [merge for merge in own if merge not in other]:
            message = f"{counted(len(only), 'merge')} only in {tokenizer.name}, such as {_merge(only[0])}"
            yield Lead("merges", message, list(map(b"".join, only[:_TRIED])), is_certain)
    both = sets[0] & sets[1]
    shared = ([merge for merge in dict.fromkeys(merges) if merge in both] for merges in lists)
    if moved := [places for places in zip(*shared, strict=True) if places[0] != places[1]]:
        message = f"Shared merges come in another order, first {_merge(moved[0][0])} against {_merge(moved[0][1])}"
        rivals = [text for merge in {*moved[0], *moved[-1]} for text in islice(_contests(merge, lists[0]), _TRIED)]
        yield Lead("merges", message, sorted(rivals), is_certain)


def _merge(merge: Merge) -> str:
    return " + ".join(map(readable, merge))


def _contests(merge: Merge, merges: list[Merge]) -> Iterator[bytes]:
    """Texts in which another merge wants one of this one's parts."""
    for left, right in merges:
        if left == merge[1]:
            yield b"".join((*merge, right))
        if right == merge[0]:
            yield b"".join((left, *merge))


def _specials(pair: Pair) -> Iterator[Lead]:
    added = [{token.encode(): i for token, i in tokenizer.backend.added_tokens.items()} for tokenizer in pair]
    yield from _tables("specials", "added token", pair, added)
    normalises = any(isinstance(each.backend, TokenizersBackend) and each.backend.normalizers for each in pair)
    flags = [flag for flag in specs.ADDED_FLAGS if flag != "normalized" or normalises]
    first, second = (_matching(tokenizer.backend, flags) for tokenizer in pair)
    if changed := [token.encode() for token in _changed(first, second)]:
        probes = [text for token in changed[:_TRIED] for text in (token, b"a %s b" % token, b"a%sb" % token)]
        message = f"{counted(len(changed), 'added token')} matched by other rules: {_named(changed)}"
        yield Lead("specials", message, [*probes, *map(bytes.swapcase, probes)], is_certain=False)
    roles = [{role: getattr(each.config, role) for role in ALL_ROLES} | dict(each.config.other_roles) for each in pair]
    for role in roles[0] | roles[1]:
        one, other = (own.get(role) for own in roles)
        if one != other:
            yield _against("specials", role, pair, (one, other), is_certain=bool(one and other))


def _matching(backend: Backend, flags: list[str]) -> dict[str, list[str]]:
    entries = backend.spec["added_tokens"] if isinstance(backend, TokenizersBackend) else []
    return {entry["content"]: list(filter(entry.get, flags)) for entry in entries}


def _settings(pair: Pair) -> Iterator[Lead]:
    first, second = (_settings_of(tokenizer.backend) for tokenizer in pair)
    for (part, name), value in first.items():
        if (other := second.get((part, name), value)) == value:
            continue
        if name == "scores":
            if changed := [piece.replace(SPACE_MARK, " ").encode() for piece in _changed(value, other)]:
                yield Lead(
                    part, f"{counted(len(changed), 'token')} with another score: {_named(changed)}", changed[:_TRIED]
                )
        elif part == "pattern":  # GGUF can only name one, whose spelling may be another
            is_certain = not all(tokenizer.backend.is_byte_level for tokenizer in pair)
            yield _against(part, name, pair, (value, other), list(map(str.encode, trial_texts())), is_certain)
        else:
            yield _against(part, name, pair, (value, other), is_certain=part != "merges")


def _settings_of(backend: Backend) -> dict[tuple[str, str], Any]:
    """By part and name. Only those that both tokenizers have are compared."""
    settings: dict[tuple[str, str], Any] = {("merges", "The model"): backend.kind}
    if isinstance(backend, TokenizersBackend):
        spec, model = backend.spec, backend.spec["model"]
        settings |= {("merges", f"model.{key}"): model.get(key) or None for key in (*_MODEL_SETTINGS, *_AFFIXES)}
        settings["merges", "scores"] = dict(model["vocab"]) if isinstance(model["vocab"], list) else {}
        settings["normalizer", "The normalizer"] = list(specs.steps(spec.get("normalizer")))
        settings["pattern", "The pre-tokenizer"] = _split(spec)
    elif isinstance(backend, SentencePieceBackend):
        from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

        stored = ModelProto.FromString(backend.data)
        settings["merges", "scores"] = {piece.piece: piece.score for piece in stored.pieces}
        for key in ("precompiled_charsmap", "add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces"):
            settings["normalizer", key] = getattr(stored.normalizer_spec, key)
    return settings


def _split(spec: specs.Spec) -> object:
    if not (splits := specs.splits_of(spec)):
        return [step | {"trim_offsets": None} for step in specs.steps(spec.get("pre_tokenizer"))]
    return (patterns.scanner_of(splits[0]) or " then ".join(map(str, splits[0]))) + " after a first space" * splits[1]


def _templates(pair: Pair) -> Iterator[Lead]:
    one, other = (tokenizer.config.chat_template or "" for tokenizer in pair)
    if one != other:
        lines = [line for line in unified_diff(one.splitlines(), other.splitlines(), n=0) if line[0] in "+-"][2:]
        detail = f", first at {_brief(lines[0][1:])}" if lines else " in their line ends"
        owner = pair[0] if one else pair[1]
        yield Lead(
            "template",
            f"The chat templates differ{detail}" if one and other else f"Only {owner.name} has a chat template",
        )
    first, second = (Wrapping.of(tokenizer.backend, tokenizer.config) for tokenizer in pair)
    if first != second:
        is_stated = all(tokenizer.backend.states_wrapping for tokenizer in pair)
        values = _wrapping_in_words(first), _wrapping_in_words(second)
        yield _against("template", "Special tokens added around a text", pair, values, is_certain=is_stated)


def _wrapping_in_words(wrapping: Wrapping) -> str:
    sides = {"before": wrapping.before, "after": wrapping.after}
    return " and ".join(f"id {', '.join(map(str, ids))} {side}" for side, ids in sides.items() if ids)


def _settings_for_others(pair: Pair) -> Iterator[Lead]:
    first, second = (tokenizer.config.settings for tokenizer in pair)
    if keys := [key for key in {**first, **second} if first.get(key) != second.get(key)]:
        yield Lead("settings", f"Settings for other libraries differ: {listed(keys, _NAMED)}", is_certain=False)


def _against(
    part: str, what: str, pair: Pair, values: Sequence[object], probes: Sequence[bytes] = (), is_certain: bool = True
) -> Lead:
    words = [_brief(value) for value in values]
    message = f"{what} is {words[0]} in {pair[0].name}, and {words[1]} in {pair[1].name}"
    return Lead(part, message, probes, is_certain, what, words)


def _brief(value: object) -> str:
    text = "none" if value in (None, [], "") else _in_words(value)
    return text if len(text) <= _LONGEST_SETTING else f"{text[:_LONGEST_SETTING]}…"


def _in_words(value: object) -> str:
    """A setting, or steps of a tokenizer.json such as `Metaspace (replacement: "▁", split: on)`."""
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
    """A token as text, with its broken characters completed, and as the start and the end of a word."""
    heads, tails = (
        (b"", b"\xc3", b"\xe4", b"\xf0", b"\xe4\xb8", b"\xf0\x9f"),
        (b"", b"\xa0", b"\x9f\x98", b"\x9f\x98\x80"),
    )
    for head, tail in product(heads, tails):
        whole = head + probe + tail
        if (text := whole.decode(errors="ignore")).encode() == whole:
            return [text, text.removeprefix(" "), f"a{text.removeprefix('##')}"]
    return []
