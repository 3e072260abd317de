"""tiktoken's rank files, which have a token in base64 and its rank on each line."""

import base64
import codecs
import hashlib
import re
from collections.abc import Callable, Collection, Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np

from tok.base import progress
from tok.base.errors import TokError, excerpt, explain_library_errors, listed
from tok.base.files import check_version, digest, to_json, write_file
from tok.base.messages import opt
from tok.base.paths import cache
from tok.options.tokenizer_files import RankFileOptions
from tok.pretokens import patterns
from tok.tokenizer import presets
from tok.tokenizer import record as records
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison.encoders import Encode, first_difference
from tok.tokenizer.comparison.texts import varied_texts
from tok.tokenizer.config import Config
from tok.tokenizer.io.folder import RANK_SETTINGS_FILE, MainFile
from tok.tokenizer.io.formats.file_kind import (
    FileKind,
    Inexact,
    Written,
    conversion_changes,
    reasons_not_plain,
    require_byte_level,
)
from tok.tokenizer.io.side_files import SideFiles
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json.alphabet import token_to_bytes
from tok.tokenizer.tokenizer_json.building import with_tokens_not_special
from tok.tokenizer.tokenizer_json.from_ranks import Ranks, all_merges, parts_from_lower_ranks, spec_from_ranks
from tok.tokenizer.wrapping import Wrapping

_LINE = re.compile(rb"\s*([A-Za-z0-9+/]+={0,2}|=)[ \t]+(\d{1,12})\s*")
_EMPTY_TOKEN = b"="  # Whisper's file has one, although this is not valid base64.
_CACHE_VERSION = 1


class TiktokenRanks(FileKind):
    description = "a tiktoken rank file"
    main_files = ("tokenizer.tiktoken", "tiktoken.model")
    side_files = (RANK_SETTINGS_FILE,)
    target = "tiktoken"
    takes_hints = True

    def recognises(self, file: MainFile) -> bool:
        return looks_like_ranks(file.data)

    def read(self, file: MainFile, hints: RankFileOptions) -> TokenizersBackend:
        stored = file.folder.json(RANK_SETTINGS_FILE, always=True)
        check_version({"version": 1, **stored}, records.VERSION, RANK_SETTINGS_FILE)
        preset = presets.choose(presets.RANK_PRESETS, hints.preset) if hints.preset else None
        pattern = hints.pattern or (preset.pattern if preset else stored.get("pattern"))
        if not pattern:
            raise TokError(
                "A rank file does not say how to split text, and a guess would give wrong ids. "
                f"Convert it, or add it in the app, with {opt('preset')} ({listed(presets.RANK_PRESETS)}) "
                f"or {opt('pattern')} ({listed(patterns.NAMED)} or a regular expression)."
            )
        stated_ids = SideFiles(file.folder).stated_ids()

        def build() -> TokenizersBackend:
            ranks = _parse_ranks(file.data)
            special_tokens = stored.get("special_tokens", {})
            if preset:
                ranks, special_tokens = _apply_preset(preset, ranks, stated_ids)
            backend = backend_from_ranks(ranks, patterns.resolve(pattern), {**special_tokens, **(hints.special or {})})
            if allowed := stored.get("allowed_special"):
                backend = TokenizersBackend.of(with_tokens_not_special(backend.spec, allowed))
            if post_processor := stored.get("post_processor"):
                return TokenizersBackend.of(backend.spec | {"post_processor": post_processor})
            return backend

        return cached_backend((hashlib.sha256(file.data).hexdigest(), hints, stored, stated_ids), build)

    def config(self, file: MainFile, hints: RankFileOptions, backend: Backend) -> Config:
        if hints.preset:
            return presets.RANK_PRESETS[hints.preset].config
        return super().config(file, hints, backend)

    def write(self, tokenizer: Tokenizer, backend: TokenizersBackend) -> Written:
        require_byte_level(backend)
        reasons = reasons_not_plain(backend)
        if backend.pattern is None or backend.shared_ids:
            raise Inexact(f"{reasons[0]} tiktoken needs one pattern, and an id for each token.")
        if missing := backend.missing_bytes:
            raise Inexact(f"{reasons[0]} tiktoken needs every byte, for example 0x{missing[0]:02X}.")

        rank_file = _rank_file_of(backend)
        settings = {"version": records.VERSION, "pattern": backend.pattern, "special_tokens": backend.added_tokens}
        if allowed := _always_allowed(backend):
            settings["allowed_special"] = allowed
        # tiktoken has no use for the post-processor, but a conversion back has.
        if Wrapping.of(backend, tokenizer.config) != Wrapping():
            settings["post_processor"] = backend.spec["post_processor"]
        files = {"tokenizer.tiktoken": rank_file, RANK_SETTINGS_FILE: to_json(settings | tokenizer.config.to_dict())}

        ranks = _parse_ranks(rank_file)
        extra_texts = []
        if (misbuilt := _first_misbuilt_token(backend, ranks)) is not None:
            text = misbuilt.decode(errors="ignore")
            extra_texts.append(text)
            reasons.append(
                f"tiktoken joins by lowest id, and would build {excerpt(text)} otherwise than its merges do."
            )
        reasons += [
            f"tiktoken finds special tokens in no fixed order, and for example {longer!r} starts with {shorter!r}."
            for shorter, longer in pairwise(sorted(backend.added_tokens))
            if longer.startswith(shorter)
        ]
        encoder = _tiktoken_encoder(ranks, backend.pattern, backend.added_tokens, allowed)
        return Written(files, conversion_changes(backend, encoder, reasons, extra_texts=extra_texts))


def usage_lines(backend: Backend, folder: Path) -> str:
    """Return the Python that gives the tokenizer's ids from the files that were written to a folder.

    It avoids `load_tiktoken_bpe`, whose cache would return the ranks of an earlier file at the same path.
    """
    lines = [
        "import base64, json, tiktoken",
        f"settings = json.load(open({str(folder / RANK_SETTINGS_FILE)!r}, 'rb'))",
        f"rows = map(bytes.split, open({str(folder / 'tokenizer.tiktoken')!r}, 'rb'))",
        "ranks = {base64.b64decode(token): int(rank) for token, rank in rows}",
        "encoding = tiktoken.Encoding(",
        "    'tok', pat_str=settings['pattern'], mergeable_ranks=ranks, special_tokens=settings['special_tokens']",
        ")",
    ]
    if _always_allowed(backend):
        lines += [
            "# Added tokens are special to tiktoken. Without allowed_special, text that holds one gets other ids.",
            "ids = encoding.encode(text, allowed_special=set(settings['allowed_special']), disallowed_special=())",
        ]
    else:
        lines.append("ids = encoding.encode_ordinary(text)")
    return "\n".join(lines)


def _always_allowed(backend: Backend) -> list[str]:
    """Return the added tokens that are not special. tiktoken can only hold them as special tokens that calls allow."""
    return [token for token in backend.added_tokens if token not in backend.special_tokens]


def looks_like_ranks(data: bytes) -> bool:
    start = data.removeprefix(codecs.BOM_UTF8).lstrip()[:2000]
    first_line, _, _ = start.partition(b"\n")
    return bool(_LINE.fullmatch(first_line))


def backend_from_ranks(ranks: Ranks, pattern: str, special_tokens: Mapping[str, int]) -> TokenizersBackend:
    """Return a `tokenizer.json` with these ranks, after checking that it encodes as tiktoken does."""
    backend = TokenizersBackend.of(spec_from_ranks(ranks, pattern, special_tokens))
    encoder = _tiktoken_encoder(ranks, pattern, special_tokens)
    if example := first_difference(backend, encoder, [*special_tokens, *varied_texts(backend)]):
        raise TokError(
            f"With this pattern and these special tokens, tiktoken and tokenizers disagree. {example} "
            "The pattern must match every character, and no special token may be a single pre-token."
        )
    return backend


def cached_backend(key: object, build: Callable[[], TokenizersBackend]) -> TokenizersBackend:
    """Build a backend once for each key, and keep it on disk. Working out a large vocabulary's merges takes seconds."""
    path = cache() / "tokenizers" / f"{digest(_CACHE_VERSION, key)}.json"
    if path.exists():
        return TokenizersBackend(path.read_bytes())
    progress.report("Working out the merges")
    backend = build()
    try:
        write_file(path, backend.data)
    except OSError as error:
        progress.note(f"The tokenizer could not be cached: {error}.")
    return backend


def _parse_ranks(data: bytes) -> Ranks:
    """Parse a rank file. tiktoken's own loader caches a file by its path, and would return an earlier content."""
    ranks: Ranks = {}
    line_of_rank: dict[int, int] = {}
    for number, line in enumerate(data.splitlines(), 1):
        if not line.strip():
            continue
        match = _LINE.fullmatch(line)
        if not match or (len(match[1]) % 4 and match[1] != _EMPTY_TOKEN):
            raise TokError(f"Line {number} is not base64, a space and a rank: {excerpt(line.decode('latin-1'))}.")
        token, rank = base64.b64decode(match[1]), int(match[2])
        if rank in line_of_rank or token in ranks:
            earlier = line_of_rank.get(rank) or line_of_rank[ranks[token]]
            raise TokError(f"Line {number} repeats the rank or the token of line {earlier}.")
        ranks[token] = rank
        line_of_rank[rank] = number
    return ranks


def _apply_preset(
    preset: presets.RankPreset, ranks: Ranks, stated_ids: Mapping[str, int]
) -> tuple[Ranks, dict[str, int]]:
    """Return the ranks that a preset keeps, and those of its special tokens that the folder has not renamed."""
    if preset.rank_limit:
        ranks = {token: rank for token, rank in ranks.items() if rank < preset.rank_limit}
    taken_ids = set(stated_ids.values())
    special_tokens = {
        token: token_id
        for token, token_id in preset.special_tokens(len(ranks)).items()
        if token not in stated_ids and token_id not in taken_ids
    }
    return ranks, special_tokens


def _rank_file_of(backend: TokenizersBackend) -> bytes:
    lines = []
    for token in sorted(backend.vocab, key=backend.vocab.__getitem__):
        if token not in backend.added_tokens and (data := token_to_bytes(token)):
            lines.append(b"%s %d\n" % (base64.b64encode(data), backend.vocab[token]))
    return b"".join(lines)


def _first_misbuilt_token(backend: TokenizersBackend, ranks: Ranks) -> bytes | None:
    """Return a token that the ranks would build in another way or order than the listed merges do."""
    results = backend.bpe.merges[:, 2]
    out_of_order = results[1:][np.diff(results) < 0]
    if len(out_of_order):
        return backend.token_bytes[out_of_order[0]]
    merges = {(backend.token_bytes[left], backend.token_bytes[right]) for left, right, _ in backend.bpe.merges.tolist()}
    if backend.bpe.ignore_merges and merges == set(all_merges(ranks)):
        return None
    for token in ranks:
        if len(token) > 1 and tuple(parts_from_lower_ranks(token, ranks)) not in merges:
            return token
    return None


def _tiktoken_encoder(
    ranks: Ranks, pattern: str, special_tokens: Mapping[str, int], always_allowed: Collection[str] = ()
) -> Encode:
    """Return tiktoken itself, called as `usage_lines` says."""
    import tiktoken

    problem = "tiktoken cannot encode with this pattern and these ranks"
    with explain_library_errors(problem):
        encoding = tiktoken.Encoding("tok", pat_str=pattern, mergeable_ranks=ranks, special_tokens=dict(special_tokens))

    def encode(texts: list[str], *, allow_special: bool) -> list[list[int]]:
        with explain_library_errors(problem):
            allowed = set(special_tokens if allow_special else always_allowed)
            return [encoding.encode(text, allowed_special=allowed, disallowed_special=()) for text in texts]

    return encode
