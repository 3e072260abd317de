"""Making a survey: which parts it has to read, and the pass over them."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import partial

from tok.base import limits, progress
from tok.corpus.parts import Part, check_files_unchanged
from tok.corpus.shares import Mix, shared_out, weights_of
from tok.corpus.sources.archives import ARCHIVES
from tok.corpus.sources.unpacking import kind_of
from tok.corpus.survey import cache
from tok.corpus.survey.groups import POOL, GroupSurvey, Survey
from tok.options.workers import WorkerOptions
from tok.pipeline.executor import Executor
from tok.pipeline.stages import Pipeline, Reduce

PHASE = "Scanning the corpus"
FAIR_SAMPLE_BYTES = 256_000_000  # 64 parts of the usual size
_LEAST_COMPILED_BYTES = 20_000_000  # less is read before Numba has loaded
_FOR_SMALL_GROUPS = 0.5  # the most that is read besides, as a share of what is enough
_STEP_BYTES = 200_000


def groups_of(part: Part) -> frozenset[str] | None:
    """Return the groups in a part, or None where its files' paths do not tell."""
    files, options = part.source.files, part.options
    holds_folders = any(file.is_loose and kind_of(file.name, options).format in ARCHIVES for file in files)
    return None if options.group_column or holds_folders or not files else frozenset(file.group for file in files)


def paths_tell_groups(parts: list[Part]) -> bool:
    return None not in map(groups_of, parts)


def survey(
    parts: list[Part],
    seed: int,
    workers: WorkerOptions,
    enough_bytes: float = math.inf,
    mix: Mix | None = None,
) -> Survey:
    """Survey all parts; or where paths tell the groups, about `enough_bytes` of them, from all through each group."""
    if sum(part.size for part in parts) <= enough_bytes or not paths_tell_groups(parts):
        return _survey_of(parts, seed, workers)
    by_group = defaultdict(list)
    for part in parts:
        for name in groups_of(part) or ():
            by_group[name].append(part)
    if len(by_group) > limits.GROUPS:
        by_group = defaultdict(list, {POOL: parts})
    chosen = _spread(by_group, enough_bytes, seed, mix)
    found = _survey_of([part for part in parts if part.index in chosen], seed, workers)
    # A slice of a file may lie inside one long line, and so hold no document.
    unseen = {part.index for name in by_group.keys() - found.groups.keys() for part in by_group[name]} - chosen
    if unseen and POOL not in by_group:
        found.update(_survey_of([part for part in parts if part.index in unseen], seed, workers))
        chosen |= unseen
    if len(chosen) < len(parts):
        whole = _stored_bytes(parts)
        read = _stored_bytes([part for part in parts if part.index in chosen])
        found.scales = {name: whole[name] / read[name] for name in read if read[name]}
        found.unread_parts = [part.index for part in parts if part.index not in chosen]
    return found


def _survey_of(parts: list[Part], seed: int, workers: WorkerOptions) -> Survey:
    if (found := cache.load(parts, seed)) is None:
        compiled = sum(part.size for part in parts) >= _LEAST_COMPILED_BYTES
        pipeline = Pipeline([], Reduce(partial(Survey.of, seed=seed, compiled=compiled), Survey.update))
        found = Survey()
        for result in Executor(workers).run(pipeline, parts, PHASE, compiled=compiled):
            found.update(result.value)
        check_files_unchanged(parts)
        cache.keep(parts, seed, found)
    return found


def _spread(by_group: Mapping[str, list[Part]], enough_bytes: float, seed: int, mix: Mix | None) -> set[int]:
    """Return the indices of evenly spaced parts: each group's share of `enough_bytes`, and more of a small group."""
    sizes = {name: max(1, sum(part.size for part in own)) for name, own in by_group.items()}
    wanted = shared_out(enough_bytes, sizes, weights_of(mix, sizes)) if mix else {}
    usual_share = enough_bytes / sum(sizes.values())
    least_bytes = _FOR_SMALL_GROUPS * enough_bytes / len(sizes)
    chosen: set[int] = set()
    offset = random.Random(seed).random()
    for name, own in by_group.items():
        share = wanted.get(name, 0) / sizes[name] if wanted else usual_share
        count = math.ceil(len(own) * min(1, max(share, least_bytes / sizes[name])))
        chosen.update(own[int((step + offset) * len(own) / count)].index for step in range(count))
    return chosen


def _stored_bytes(parts: list[Part]) -> dict[str, float]:
    """Return the bytes on disk of each group, and under POOL of all together."""
    sizes: dict[str, float] = defaultdict(float)
    for part in parts:
        own = Counter[str]()
        for file in part.source.files:
            own[file.group] += file.size or 1
        for name, size in own.items():
            sizes[name] += part.size * size / own.total()
        sizes[POOL] += part.size
    return sizes


def survey_until(parts: list[Part], seed: int, is_enough: Callable[[GroupSurvey], bool]) -> Survey:
    """Read each group from its start, only until `is_enough`. The paths must tell the groups."""
    found, finished = Survey(), set[str]()
    for done, part in enumerate(parts):
        names = groups_of(part) or frozenset()
        if names <= finished:
            continue
        if done:
            progress.report(PHASE, done, len(parts))
        for batch in part.batches(_STEP_BYTES):
            found.update(Survey.of(batch, seed, compiled=False))
            if found.is_pooled:
                return found
            finished.update(name for name in names - finished if name in found.groups and is_enough(found.groups[name]))
            if names <= finished:
                break
    return found
