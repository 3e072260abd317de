"""From measurements to figures, differences and a verdict."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tok.analysis.compare.result import DifferingDocument, Figures, GroupFigures, TextChange
from tok.analysis.count.lengths import Fit, Lengths
from tok.analysis.measure import metrics
from tok.analysis.measure.measurement import Counts, Group, Measurement
from tok.analysis.measure.metrics import ratio
from tok.analysis.vocab.token_table import ordinary_tokens
from tok.base.units import counted
from tok.tokenizer.tokenizer import Tokenizer

_LONGEST_LENGTH_SHOWN = 16
_RANKS_SHOWN = 80
_DIFFERING_SHOWN = 5
_LEAST_BYTES_TO_DIFFER = 200  # the ratio of a short document's counts is mostly noise


def figures(tokenizer: Tokenizer, measured: Measurement, token_budget: int, seq_len: int | None = None) -> Figures:
    groups = {name: _group_figures(measured.groups[name]) for name in sorted(measured.groups)}
    counts = measured.histogram()
    documents, size, tokens = measured.total("documents"), measured.total("bytes"), int(counts.sum())
    seen, unknown_id = np.flatnonzero(counts), tokenizer.backend.unknown_id
    surfaces = list(map(tokenizer.backend.token_bytes.__getitem__, seen.tolist()))
    lengths = np.fromiter(map(len, surfaces), int).clip(1, _LONGEST_LENGTH_SHOWN)
    is_fragment = np.fromiter(map(_is_fragment, surfaces), bool)
    changed = measured.lost_documents + measured.normalised_documents
    first = measured.first_lost or measured.first_normalised
    unspaced_bytes = sum(group.bytes for group in groups.values() if not group.fertility_meaningful)
    return Figures(
        tokenizer=tokenizer.name,
        sha256=tokenizer.sha256,
        vocab_size=tokenizer.vocab_size,
        documents=documents,
        bytes=size,
        tokens=tokens,
        bytes_per_token=ratio(size, tokens),
        chars_per_token=ratio(measured.total("characters"), tokens),
        fertility=ratio(tokens, measured.total("words")),
        fertility_meaningful=unspaced_bytes < size / 4,
        lossless=first is None,
        loses_text=measured.first_lost is not None,
        lossless_share=ratio(documents - changed, documents),
        first_change=TextChange(str(first.place), first.original, first.decoded) if first else None,
        unknown_rate=0.0 if unknown_id is None else ratio(counts[unknown_id], tokens),
        renyi_efficiency=metrics.renyi_efficiency(counts[seen], tokenizer.vocab_size),
        utilisation=len(seen) / tokenizer.vocab_size,
        rare_share=metrics.rare_share(counts, tokenizer.vocab_size, token_budget),
        fragment_rate=ratio(counts[seen][is_fragment].sum(), tokens),
        trained_on_corpus=False,
        groups=groups,
        token_lengths=(np.bincount(lengths, counts[seen], _LONGEST_LENGTH_SHOWN + 1)[1:] / max(1, tokens)).tolist(),
        rank_frequency=_rank_frequency(counts[seen]),
        tokens_for_rare_share=metrics.tokens_for_rare_share(tokenizer.vocab_size, token_budget),
        weighted_bytes_per_token=measured.weighted_bytes_per_token(measured.group_tokens),
        encoding_path=tokenizer.encoding_path,
        lengths=Lengths.of(measured.lengths),
        fit=Fit.of(measured.lengths, seq_len) if seq_len else None,
    )


def _is_fragment(surface: bytes) -> bool:
    return not surface.isascii() and surface.decode(errors="ignore").encode() != surface


def _group_figures(group: Group) -> GroupFigures:
    return GroupFigures(
        documents=group.documents,
        bytes=group.bytes,
        tokens=group.tokens,
        bytes_per_token=ratio(group.bytes, group.tokens),
        chars_per_token=ratio(group.characters, group.tokens),
        fertility=ratio(group.tokens, group.words),
        fertility_meaningful=group.characters <= metrics.MOST_CHARACTERS_A_WORD * group.words,
    )


def _rank_frequency(counts: Counts) -> list[tuple[int, float]]:
    if not len(counts):
        return []
    shares = np.sort(counts)[::-1] / counts.sum()
    ranks = np.unique(np.geomspace(1, len(counts), _RANKS_SHOWN).round().astype(int))
    return [(rank, float(shares[rank - 1])) for rank in ranks.tolist()]


def add_differences(results: Sequence[Figures], first: Measurement, table: Counts, baseline: int, seed: int) -> None:
    """`table` has each tokenizer's tokens in the sampled documents, which are the same for all: those of `first`."""
    if len(results) < 2:
        return
    strata, weights, sample = None, first.weights, table.astype(float)
    if weights:
        strata = first.sample["group"]
        sample *= np.array([weights[name] for name in first.groups])[strata, None]
    exact = np.array([first.weighed({name: each.tokens for name, each in r.groups.items()}) for r in results], float)
    totals, on_sample = metrics.resampled_totals(sample, seed, strata), sample.sum(axis=0)
    share = len(table) / results[0].documents
    for index, result in enumerate(results):
        if index != baseline and exact[baseline]:
            result.difference = float(exact[index] / exact[baseline] - 1)
            if totals is not None:
                replicates = totals[:, index] / np.maximum(totals[:, baseline], 1) - 1
                centre = ratio(on_sample[index], on_sample[baseline]) - 1
                result.difference_interval = metrics.interval(replicates, centre, result.difference, share)
    for one, other in combinations(range(len(results)), 2):  # in logarithms, so that neither is the baseline
        low = high = _log_ratio(exact, one, other)
        if totals is not None:
            low, high = metrics.interval(
                _log_ratio(totals.T, one, other), _log_ratio(on_sample, one, other), low, share
            )
        if low <= 0 <= high:
            results[one].ties_with.append(results[other].tokenizer)
            results[other].ties_with.append(results[one].tokenizer)


def _log_ratio(tokens: NDArray[np.float64], one: int, other: int) -> Any:
    return np.log(np.maximum(tokens[one], 1) / np.maximum(tokens[other], 1))


def add_parity(result: Figures, measured: Measurement, reference: str, seed: int) -> None:
    names, sample = list(measured.groups), measured.sample
    lines, line_of_row = np.unique(sample["line"], return_inverse=True)
    table = np.zeros((len(lines), len(names)), np.int64)
    table[line_of_row, sample["group"]] = sample["tokens"]
    totals, on_sample, share = metrics.resampled_totals(table, seed), table.sum(axis=0), len(sample) / result.documents
    result.gini, base = float(metrics.gini([group.tokens for group in result.groups.values()])), names.index(reference)
    if totals is not None:
        result.gini_interval = metrics.interval(
            metrics.gini(totals), float(metrics.gini(on_sample)), result.gini, share
        )
    for index, name in enumerate(names):
        group = result.groups[name]
        group.premium = ratio(group.tokens, result.groups[reference].tokens)
        if totals is not None:
            replicates = totals[:, index] / np.maximum(totals[:, base], 1)
            group.premium_interval = metrics.interval(
                replicates, ratio(on_sample[index], on_sample[base]), group.premium, share
            )


def token_hashes(tokenizer: Tokenizer) -> Counts:
    """A vocabulary in a hundredth of its memory."""
    return np.unique(np.fromiter(map(hash, ordinary_tokens(tokenizer)), np.int64))


def add_overlap(results: Sequence[Figures], vocabularies: Sequence[Counts]) -> None:
    for result, own in zip(results, vocabularies, strict=False):
        for other, theirs in zip(results, vocabularies, strict=True):
            shared = len(np.intersect1d(own, theirs, assume_unique=True))
            result.overlap[other.tokenizer] = ratio(shared, len(own) + len(theirs) - shared)


def differing_documents(results: Sequence[Figures], measured: Measurement, table: Counts) -> list[DifferingDocument]:
    """For each two tokenizers, the sampled documents whose token counts differ by the largest factor, either way."""
    found, names, sample = [], list(measured.groups), measured.sample
    is_long = sample["bytes"] >= min(_LEAST_BYTES_TO_DIFFER, np.median(sample["bytes"]))
    for first, second in combinations(range(len(results)), 2):
        one, other = table[:, first], table[:, second]
        factors = np.log((one + 1) / (other + 1)) * is_long
        for sign in (1, -1):
            for row in np.argsort(-sign * factors, kind="stable")[:_DIFFERING_SHOWN]:
                if sign * factors[row] > 0:
                    group, part, position, size = sample[["group", "part", "position", "bytes"]][row].tolist()
                    pair = results[first].tokenizer, results[second].tokenizer
                    counts = int(one[row]), int(other[row])
                    found.append(DifferingDocument(*pair, names[group], part, position, size, *counts))
    return found


def verdict(results: Sequence[Figures]) -> str:
    """One sentence. A tokenizer that loses text cannot win."""
    losers = [result.tokenizer for result in results if result.loses_text]
    ranked = sorted((each for each in results if not each.loses_text), key=lambda each: -each.fair_bytes_per_token)
    lose = f"{' and '.join(losers)} {'loses' if len(losers) == 1 else 'lose'} text"
    if not ranked:
        return f"No tokenizer wins, because {lose}."
    best, *others = ranked
    if tied := [other for other in others if other.tokenizer in best.ties_with]:
        names, gap = " and ".join(each.tokenizer for each in (best, *tied)), _saving(best, tied[-1])
        why = f"the {gap:.1%} between them is within chance" if gap else "they need the same number of tokens"
        sentence = f"{names} tie: {why}"
    elif others:
        sentence = f"{best.tokenizer} needs the fewest tokens{_lead(best, others[0])}"
    else:
        sentence = f"{best.tokenizer} gives {best.fair_bytes_per_token:.2f} bytes per token"
    if best.weighted_bytes_per_token:
        sentence += f", {metrics.WEIGHED}"
    if best.may_have_seen_text:
        sentence += f", though {best.tokenizer if tied else 'it'} was trained on this text"
    return f"{sentence}; {lose} and cannot win." if losers else f"{sentence}."


def _lead(best: Figures, second: Figures) -> str:
    """The gap as the table of differences shows it, which is against the baseline."""
    if best.difference == 0 and second.difference > 0:
        return f": {second.tokenizer} needs {second.difference:.1%} more"
    return f", {_saving(best, second):.1%} fewer than {second.tokenizer}"


def _saving(best: Figures, other: Figures) -> float:
    return 1 - ratio(other.fair_bytes_per_token, best.fair_bytes_per_token)


def change_warnings(result: Figures) -> list[str]:
    if not (change := result.first_change):
        return []
    what = "loses text" if result.loses_text else "normalises text (NFC) but loses none"
    changed = round((1 - result.lossless_share) * result.documents)
    extent = " of this corpus, though none that is held out"
    if changed:
        extent = f": it changes {changed:,} of {counted(result.documents, 'document')}"
    return [
        f"{result.tokenizer} {what}{extent}. In {change.place}, {change.original!r} comes back as {change.decoded!r}."
    ]
