"""`tok.train`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from tok.analysis.evaluator import NO_SPLIT, Bench, announce
from tok.analysis.metrics import ratio
from tok.api.names import CorpusLike, as_corpus
from tok.base import limits, progress
from tok.base.arguments import checked
from tok.base.errors import TokError, explain_os_errors
from tok.base.paths import permitted
from tok.base.threads import thread_count
from tok.base.units import byte_count, quantity, short
from tok.corpus.corpus import Location
from tok.corpus.plan import make_plan
from tok.corpus.preview import HUGE_DOCUMENT_ADVICE, HUGE_DOCUMENT_BYTES
from tok.corpus.split.census import Census
from tok.corpus.split.default_rule import SplitOptions, choose_split
from tok.corpus.split.rules import SIDES
from tok.corpus.split.seen import Exposure, Seen, Sighting
from tok.corpus.tasks import Workers
from tok.pieces import patterns
from tok.tokenizer import presets
from tok.tokenizer.config import Config
from tok.tokenizer.families.json_family import JsonFamily
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.blank import blank_tokenizer

DEFAULT_PIECE_CAP = 256


@dataclass(frozen=True)
class Knobs:
    """The settings that training and extending share."""

    min_frequency: int = 2
    max_piece_bytes: int = DEFAULT_PIECE_CAP
    weight: dict[str, float] = field(default_factory=dict)
    max_memory: int | None = None

    @classmethod
    def checked(
        cls, min_frequency: int, max_piece_bytes: int, weight: Mapping[str, float] | None, max_memory: int | str | None
    ) -> "Knobs":
        if not (0 <= min_frequency < 2**40 and 0 <= max_piece_bytes < 2**40) or max_piece_bytes == 1:
            raise TokError("--min-frequency is a count from 0, and --max-piece-bytes is 0 for no cap, or at least 2.")
        return cls(
            min_frequency, max_piece_bytes, dict(weight or {}), None if max_memory is None else byte_count(max_memory)
        )


@checked
def train(
    corpus: CorpusLike,
    vocab_size: int | str | None = None,
    *,
    pattern: str | None = None,
    special: Sequence[str] | None = None,
    min_frequency: int = 2,
    max_piece_bytes: int = DEFAULT_PIECE_CAP,
    preset: str | None = None,
    reserve: int = 0,
    bos_token: str | None = None,
    eos_token: str | None = None,
    pad_token: str | None = None,
    chat_template: Location | None = None,
    weight: Mapping[str, float] | None = None,
    max_memory: int | str | None = None,
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Tokenizer:
    """Train a byte-level BPE. Without a preset: 32,768 entries, the o200k pattern, and `<|endoftext|>` as id 0.

    Nothing is written until `.save(folder)`. The counts and any warnings are in the result's `training`.
    """
    defaults = presets.choose(presets.TRAINING_PRESETS, preset) if preset else presets.TrainingPreset()
    size = defaults.vocab_size if vocab_size is None else quantity(vocab_size)
    if not 0 <= reserve <= size <= limits.VOCAB_SIZE:
        raise TokError(f"--vocab-size can be up to {limits.VOCAB_SIZE:,}, and --reserve from 0 to the size.")
    roles = {"bos_token": bos_token, "eos_token": eos_token, "pad_token": pad_token}
    blank, config = blank_tokenizer(defaults, pattern, special, roles, reserve, _read_template(chat_template))
    if size < blank.vocab_size:
        raise TokError(
            f"--vocab-size must be at least {blank.vocab_size}, not {size}: "
            "256 bytes and the special tokens come first."
        )
    options, knobs = (
        SplitOptions(val_frac, seed, split_by),
        Knobs.checked(min_frequency, max_piece_bytes, weight, max_memory),
    )
    plan = make_plan(as_corpus(corpus), seed=options.asked.seed)
    bench = Bench(plan, choose_split(plan, options), Workers(threads, cluster))
    trained = grown(blank, config, size - blank.vocab_size, bench, knobs, Seen())
    trained.training["settings"] |= {"preset": preset, "reserve": reserve}
    return trained


def grown(family: JsonFamily, config: Config, wanted: int, bench: Bench, knobs: Knobs, seen: Seen) -> Tokenizer:
    """`family` with up to `wanted` more merges, and the record of how it got them."""
    from tok.training.counting import count_pieces  # these load Numba
    from tok.training.methods.greedy_bpe import count_tokens, grow

    plan, split, threads = bench.plan, bench.split or NO_SPLIT, thread_count(bench.workers.threads)
    counted = count_pieces(plan, family, split, bench.workers, knobs.weight, knobs.max_memory)
    larger = grow(family, counted, wanted, knobs.min_frequency, knobs.max_piece_bytes, threads)
    result, warnings = Tokenizer(larger, config, "trained"), counted.census.missing_groups(split)
    kind = "extended" if len(family.bpe.merges) else "trained"
    if result.vocab_size < (asked := family.vocab_size + wanted):
        warnings.append(
            f"The corpus ran out of pairs that occur at least {max(1, knobs.min_frequency)} times, so the vocabulary "
            f"has {result.vocab_size} entries and not {asked}. Use more text, or a lower --min-frequency."
        )
    tokens: dict[str, dict[str, int]] = {}  # by side, and by group where that is known
    if counted.dropped_pieces:
        limit = "the machine's memory" if knobs.max_memory is None else f"--max-memory {short(knobs.max_memory, 'B')}"
        warnings.append(f"To stay within {limit}, the rarest pieces were dropped: {counted.dropped_pieces:,} in all.")
    # Distinct pieces give the token counts for free, unless some were dropped or added tokens take part of the text.
    if not counted.dropped_pieces and family.added.keys() == family.specials.keys():
        tokens = count_tokens(larger, counted, threads)
    elif plan.can_be_reread:
        counted.pieces.clear()
        measured = bench.measure([(result, side) for side in SIDES], keep=False)
        tokens = {measurement.side: measurement.group_tokens for measurement in measured}
    if counted.largest_document > HUGE_DOCUMENT_BYTES:
        progress.note(HUGE_DOCUMENT_ADVICE)
    announce(counted.skipped, warnings)
    result.training = {
        "kind": kind,
        "settings": {
            "vocab_size": asked,
            "pattern": patterns.name_of(family.pattern) or family.pattern,
            **asdict(knobs),
        },
        "corpus": plan.record(),
        "split": asdict(split),
        **{
            side: {**asdict(counted.totals[side]), "tokens": sum(tokens[side].values()) if tokens else None}
            for side in SIDES
        },
        "weighted_bytes_per_token": _weighted_bytes_per_token(tokens.get("val"), counted.census),
        "seen": seen.after(Exposure.to(Sighting(plan, counted.census), kind, split)),
        "skipped": asdict(counted.skipped),
        "dropped_pieces": counted.dropped_pieces,
        "warnings": warnings,
    }
    return result


def _weighted_bytes_per_token(held_out_tokens: Mapping[str, int] | None, census: Census) -> float | None:
    weights = census.weights()
    if not (weights and held_out_tokens and held_out_tokens.keys() == weights.keys()):
        return None
    size = sum(census.group_bytes[name] for name in weights)
    return ratio(size, sum(weight * held_out_tokens[name] for name, weight in weights.items()))


@explain_os_errors()
def _read_template(path: Location | None) -> str | None:
    if path is None:
        return None
    try:
        return permitted(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise TokError(f"The chat template {path} is not UTF-8 (byte {error.start}).") from None
