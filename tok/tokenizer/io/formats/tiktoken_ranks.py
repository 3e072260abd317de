"""tiktoken's rank files, and their relation to a list of merges."""

import base64
import hashlib
import re
from collections.abc import Mapping
from itertools import pairwise

from tok.base.errors import TokError, excerpt, listed
from tok.base.files import check_version, to_json
from tok.base.messages import opt
from tok.options.tokenizer_files import RankFileOptions
from tok.pretokens import patterns
from tok.tokenizer import presets
from tok.tokenizer import record as records
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison import encoders as compare_encoders
from tok.tokenizer.config import Config
from tok.tokenizer.io.folder import RANK_SETTINGS_FILE, MainFile
from tok.tokenizer.io.formats import exactness
from tok.tokenizer.io.formats.file_kind import FileKind, Inexact, Written, cached_backend
from tok.tokenizer.io.side_files import SideFiles
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import spell, token_to_bytes
from tok.tokenizer.wrapping import Wrapping

Ranks = dict[bytes, int]
Merge = tuple[bytes, bytes]

_LINE = re.compile(rb"\s*([A-Za-z0-9+/]+={0,2}|=)[ \t]+(\d{1,12})\s*")
_NEVER = 1 << 62
_LONGEST_TOKEN = 4096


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

        stated = SideFiles(file.folder).stated_ids()

        def build() -> TokenizersBackend:
            parsed = parse_ranks(file.data)
            if preset and preset.rank_limit:
                parsed = {token: rank for token, rank in parsed.items() if rank < preset.rank_limit}
            specials = preset.specials(len(parsed)) if preset else stored.get("special_tokens", {})
            if preset:  # a model may rename the slots that its preset has
                taken = set(stated.values())
                specials = {name: i for name, i in specials.items() if name not in stated and i not in taken}
            backend = from_ranks(parsed, patterns.resolve(pattern), {**specials, **(hints.special or {})})
            if processor := stored.get("post_processor"):
                return TokenizersBackend.of(backend.spec | {"post_processor": processor})
            return backend

        return cached_backend((hashlib.sha256(file.data).hexdigest(), hints, stored, stated), build)

    def config(self, file: MainFile, hints: RankFileOptions, backend: Backend) -> Config:
        return presets.RANK_PRESETS[hints.preset].config if hints.preset else super().config(file, hints, backend)

    def write(self, tokenizer: Tokenizer, backend: TokenizersBackend) -> Written:
        exactness.require_byte_level(backend)
        reasons = exactness.beyond_merges(backend)
        if backend.pattern is None or backend.shared_ids:
            raise Inexact(f"{reasons[0]} tiktoken needs one pattern, and an id for each token.")
        if missing := backend.missing_bytes:
            raise Inexact(f"{reasons[0]} tiktoken needs every byte, for example 0x{missing[0]:02X}.")
        ordinary = {
            token_to_bytes(token): token_id
            for token, token_id in backend.vocab.items()
            if token not in backend.added_tokens
        }
        written = write_ranks({token: rank for token, rank in ordinary.items() if token})
        reloaded = parse_ranks(written)
        misbuilt = []
        if (fault := _first_misbuilt(backend, reloaded)) is not None:
            misbuilt.append(text := fault.decode(errors="ignore"))
            reasons.append(
                f"tiktoken joins by lowest id, and would build {excerpt(text)} otherwise than its merges do."
            )
        reasons += [
            f"tiktoken finds special tokens in no fixed order, and for example {longer!r} starts with {shorter!r}."
            for shorter, longer in pairwise(sorted(backend.added_tokens))
            if longer.startswith(shorter)
        ]
        encoder = compare_encoders.tiktoken_encoder(reloaded, backend.pattern, backend.added_tokens)
        settings = {"version": records.VERSION, "pattern": backend.pattern, "special_tokens": backend.added_tokens}
        if Wrapping.of(backend, tokenizer.config) != Wrapping():  # kept for a later conversion
            settings["post_processor"] = backend.spec["post_processor"]
        files = {"tokenizer.tiktoken": written, RANK_SETTINGS_FILE: to_json(settings | tokenizer.config.to_dict())}
        return Written(files, exactness.changes(backend, encoder, reasons, extra=misbuilt))


def from_ranks(ranks: Ranks, pattern: str, specials: Mapping[str, int]) -> TokenizersBackend:
    backend = TokenizersBackend.of(spec_from_ranks(ranks, pattern, specials))
    encoder = compare_encoders.tiktoken_encoder(ranks, pattern, specials)
    if example := compare_encoders.first_difference(
        backend, encoder, [*specials, *compare_encoders.varied_texts(backend)]
    ):
        raise TokError(
            f"With this pattern and these special tokens, tiktoken and tokenizers disagree. {example} "
            "The pattern must match every character, and no special token may be a single pre-token."
        )
    return backend


def looks_like_ranks(data: bytes) -> bool:
    return bool(_LINE.fullmatch(data.removeprefix(b"\xef\xbb\xbf").lstrip()[:2000].partition(b"\n")[0]))


def parse_ranks(data: bytes) -> Ranks:
    """Parsed here, since tiktoken caches a file by its path and would return an earlier content."""
    ranks: Ranks = {}
    lines: dict[int, int] = {}
    for number, line in enumerate(data.splitlines(), 1):
        if not line.strip():
            continue
        match = _LINE.fullmatch(line)
        if not match or (len(match[1]) % 4 and match[1] != b"="):  # Whisper spells its empty token so
            raise TokError(f"Line {number} is not base64, a space and a rank: {excerpt(line.decode('latin-1'))}.")
        token, rank = base64.b64decode(match[1]), int(match[2])
        if rank in lines or token in ranks:
            earlier = lines.get(rank) or lines[ranks[token]]
            raise TokError(f"Line {number} repeats the rank or the token of line {earlier}.")
        ranks[token], lines[rank] = rank, number
    return ranks


def write_ranks(ranks: Ranks) -> bytes:
    in_order = sorted(ranks, key=ranks.__getitem__)
    return b"".join(b"%s %d\n" % (base64.b64encode(token), ranks[token]) for token in in_order)


def spec_from_ranks(ranks: Ranks, pattern: str, specials: Mapping[str, int]) -> specs.Spec:
    if missing := [byte for byte in range(256) if bytes([byte]) not in ranks]:
        raise TokError(
            f"A rank file needs all 256 bytes, and {len(missing)} are missing; the first is 0x{missing[0]:02X}."
        )
    if max(map(len, ranks)) > _LONGEST_TOKEN:
        raise TokError(f"A token is longer than {_LONGEST_TOKEN} bytes, which is the limit for rank files.")
    merges = single_merges(ranks)
    pairs = [(spell(left), spell(right)) for left, right in (every_split(ranks) if merges is None else merges)]
    vocab = {spell(token): rank for token, rank in ranks.items()}
    return specs.byte_level_spec(vocab, pairs, pattern, specials, ignore_merges=merges is None)


def single_merges(ranks: Ranks) -> list[Merge] | None:
    """The one merge that builds each token from lower ranks; None if some token has none, as in Llama 3."""
    merges = []
    for token in sorted(ranks, key=ranks.__getitem__):
        if len(token) > 1:
            parts = lower_parts(token, ranks)
            if len(parts) != 2:
                return None
            merges.append((parts[0], parts[1]))
    return merges


def every_split(ranks: Ranks) -> list[Merge]:
    """tiktoken joins any two neighbours that spell a token. With a whole-piece lookup, these merges do the same."""
    return [
        (token[:at], token[at:])
        for token in sorted(ranks, key=ranks.__getitem__)
        for at in range(1, len(token))
        if token[:at] in ranks and token[at:] in ranks
    ]


def lower_parts(token: bytes, ranks: Ranks) -> list[bytes]:
    """What tiktoken makes of a token's bytes with only the ranks below its own."""
    parts, own = [token[at : at + 1] for at in range(len(token))], ranks[token]
    joined = [ranks.get(token[at : at + 2], _NEVER) for at in range(len(token) - 1)]
    while joined and (lowest := min(joined)) < own:
        at = joined.index(lowest)
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
        del joined[at]
        if at:
            joined[at - 1] = ranks.get(parts[at - 1] + parts[at], _NEVER)
        if at < len(joined):
            joined[at] = ranks.get(parts[at] + parts[at + 1], _NEVER)
    return parts


def _first_misbuilt(backend: TokenizersBackend, table: Ranks) -> bytes | None:
    """A token that ranks would build in another way or order than the listed merges."""
    merges = [(backend.token_bytes[left], backend.token_bytes[right]) for left, right, _ in backend.bpe.merges.tolist()]
    results = backend.bpe.merges[:, 2]
    if (falls := (results[1:] < results[:-1]).nonzero()[0]).size:
        return backend.token_bytes[results[falls[0] + 1]]
    listed_merges = set(merges)
    if backend.bpe.ignore_merges and listed_merges == set(every_split(table)):
        return None
    longer = (token for token in table if len(token) > 1)
    return next((token for token in longer if tuple(lower_parts(token, table)) not in listed_merges), None)
