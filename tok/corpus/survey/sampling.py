"""`--max-bytes`: a seeded sample from all over a corpus, with some of every group."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, count

from tok.base import limits, progress
from tok.base.errors import TokError, listed
from tok.base.files import digest
from tok.base.messages import Wording, opt
from tok.base.units import short
from tok.corpus.parts import Part
from tok.corpus.readers.records import Row
from tok.corpus.shares import Mix, shared_out, weights_of
from tok.corpus.sources.listing import File
from tok.corpus.sources.streams import OnRead
from tok.corpus.survey import reading
from tok.corpus.survey.groups import POOL, GroupSurvey, Survey, sample_bins
from tok.options.reading import ReadingOptions
from tok.options.workers import WorkerOptions
from tok.pipeline.diagnostics import Skip, note
from tok.pipeline.documents import Document

_SMALL_GROUP_BYTES = 500_000  # enough to learn a language's commonest words, and to hold some text out
_FOR_SMALL_GROUPS = 0.1  # the most of a sample that goes to raising them to that
_NEARLY_FULL = 0.9
_EXCERPT_BYTES = 16_000
_BINS_AT_ONCE = 4096


@dataclass(frozen=True)
class Sample:
    parts: list[Part]
    corpus_bytes: dict[str, int]  # each group's text in the corpus that was sampled
    cuts_documents: bool
    scales: dict[str, float]  # how many times as much text each group has in that corpus as in the sample


def sample(parts: list[Part], budget: int, seed: int, workers: WorkerOptions, mix: Mix | None) -> Sample | None:
    """Draw at most `budget` bytes, by the shares of the mix if there is one. Return None where the corpus fits."""
    enough = max(2 * budget, reading.FAIR_SAMPLE_BYTES)
    while True:
        survey = reading.survey(parts, seed, workers, enough, mix)
        if survey.bytes_read > budget:
            break
        if not survey.unread_parts:
            return None
        enough *= 4  # the files hold much besides their text
    may_cut = not parts[0].options.keeps_conversations
    quotas = _quotas(survey, budget, mix)
    picks = {name: _pick(survey.groups[name], quota, may_cut) for name, quota in quotas.items()}
    if missing := [name or "the corpus" for name, pick in picks.items() if not (pick.whole or pick.cut)]:
        raise TokError(f"{opt('max_bytes', budget)} has no room for a document of {listed(missing)}. Raise it.")
    unread = set(survey.unread_parts)
    sampled = [
        Part(_Sampled(part, seed, digest(quotas), picks), part.options, part.size)
        for part in parts
        if part.index not in unread
    ]
    scales = {name: size / picks[name].bytes for name, size in survey.group_bytes.items()}
    return Sample(sampled, survey.group_bytes, any(pick.cut for pick in picks.values()), scales)


def _quotas(survey: Survey, budget: int, mix: Mix | None) -> dict[str, int]:
    """Share out the budget by the mix or else by the groups' sizes, but give every group enough to be measured on."""
    sizes = survey.group_bytes
    surveyed = {name: group.bytes for name, group in survey.groups.items()}
    if mix and (wanted := shared_out(budget, surveyed, weights_of(mix, sizes))):
        sizes = {name: wanted.get(name, 0) for name in sizes}
    even_share = budget / len(survey.groups)
    floors = {}
    for name, group in survey.groups.items():
        one_document = min(*group.bins.values(), even_share / 2)
        enough = min(_SMALL_GROUP_BYTES, _FOR_SMALL_GROUPS * even_share)
        floors[name] = min(group.bytes, max(one_document, enough))
    quotas = {}
    bytes_left = budget
    size_left = sum(sizes.values())
    for name in sorted(sizes, key=lambda name: sizes[name] / floors[name]):  # those that need raising come first
        quotas[name] = min(bytes_left, int(max(floors[name], bytes_left * sizes[name] / size_left)))
        bytes_left -= quotas[name]
        size_left -= sizes[name]
    return quotas


@dataclass
class _Pick:
    """The documents of one group that are in the sample. Each set of bins is a number with a bit for each bin."""

    whole: int = 0
    cut: int = 0
    share: float = 0  # of each document that is cut
    bytes: int = 0


def _pick(group: GroupSurvey, quota: int, may_cut: bool) -> _Pick:
    """Take whole documents in random order. Where they are too large to fill the quota, take excerpts too."""
    pick = _Pick()
    room = quota
    passed_over = []
    for number, size in sorted(group.bins.items()):
        if size <= room:
            pick.whole |= 1 << number
            room -= size
        else:
            passed_over.append(number)
    is_short = room > max(_EXCERPT_BYTES, (1 - _NEARLY_FULL) * quota) or not pick.whole
    if may_cut and is_short and passed_over and room >= 4:  # the longest character
        chosen = passed_over[: max(1, room // _EXCERPT_BYTES)]
        pick.cut = sum(1 << number for number in chosen)
        pick.share = room / sum(group.bins[number] for number in chosen)
    pick.bytes = quota if pick.cut else quota - room
    return pick


@dataclass(frozen=True)
class _Sampled:
    """A source that yields what the sample has of a part."""

    part: Part
    seed: int
    quotas_digest: str
    picks: Mapping[str, _Pick] = field(repr=False)  # they follow from the rest, and would make the cache's key huge

    @property
    def files(self) -> tuple[File, ...]:
        return self.part.source.files

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Iterator[Row]:
        blocks = (sample_bins(self.seed, self.part.index, first, _BINS_AT_ONCE) for first in count(0, _BINS_AT_ONCE))
        bins = chain.from_iterable(block.tolist() for block in blocks)
        of_pool = self.picks.get(POOL, _Pick())
        for row in self.part.rows(on_read, compiled=compiled):
            if isinstance(row, Skip):
                yield row
                continue
            pick, number = self.picks.get(row.group, of_pool), next(bins)
            if pick.whole >> number & 1:
                yield row
            elif pick.cut >> number & 1:
                yield from (row._replace(data=data) for data in _excerpts(row.data, pick.share) if data)


def _excerpts(data: bytes, share: float) -> Iterator[bytes]:
    """Yield stretches from all through a document, which together are at most `share` of it."""
    wanted = int(len(data) * share)
    stretches = math.ceil(wanted / _EXCERPT_BYTES)
    for step in range(stretches):
        start = step * len(data) // stretches
        yield _trimmed(data[start : start + wanted // stretches], is_start=not start)


def _trimmed(stretch: bytes, *, is_start: bool) -> bytes:
    """Trim a stretch to whole lines, else to whole words, else to whole characters."""
    reach = len(stretch) // 20
    for delimiter, shift in ((b"\n", 1), (b" ", 0)):  # a line keeps its end, and a word its leading space
        first, last = stretch.find(delimiter, 0, reach), stretch.rfind(delimiter, len(stretch) - reach)
        if last >= 0 and (is_start or first >= 0):
            return stretch[0 if is_start else first + shift : last + shift]
    return stretch.decode(errors="ignore").encode()


@dataclass(frozen=True)
class Beginning:
    """A source that yields the start of a stream, which cannot be surveyed and then read again."""

    part: Part
    budget: int

    @property
    def files(self) -> tuple[File, ...]:
        return self.part.source.files

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Iterator[Row]:
        room, groups = self.budget, set[str]()
        for row in replace(self.part, options=options).rows(on_read, compiled=compiled):
            if not isinstance(row, Document):
                yield row
            elif len(row.data) > self.budget:
                yield Skip(Wording(f"document larger than {opt('max_bytes')}"), row.place)
            elif len(row.data) <= room:
                room -= len(row.data)
                if len(groups) <= limits.GROUPS:
                    groups.add(row.group)
                yield row
            else:
                yield note(self._warn(groups, row.group), row.place)
                return

    def _warn(self, groups: set[str], next_group: str) -> str:
        missed = f"The group {next_group} was not read, nor" if next_group not in groups else "Nothing was read of"
        progress.warn(
            f"A stream cannot be sampled, so only its first {short(self.budget, 'B')} were read, which hold "
            f"{listed(sorted(groups))}. {missed} any other group that starts later. To sample all of it, save it first."
        )
        return Wording(
            f"Streams that were read only up to {opt('max_bytes')}, and may have other groups than "
            f"{listed(sorted(groups))}"
        )
