"""Turning measurements into each tokenizer's figures, and into the differences between tokenizers."""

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
from tok.analysis.token_spelling import is_whole_text
from tok.analysis.vocab.token_table import ordinary_tokens
from tok.tokenizer.tokenizer import Tokenizer

_LONGEST_LENGTH_SHOWN = 16
_RANKS_SHOWN = 80
_DIFFERING_SHOWN = 5
_MIN_BYTES_TO_DIFFER = 200  # the ratio of a short document's counts is mostly noise


def figures(tokenizer: Tokenizer, measured: Measurement, token_budget: int, seq_len: int | None = None) -> Figures:
    """Work out the figures that depend on this tokenizer alone."""
    groups = {name: _group_figures(measured.groups[name]) for name in sorted(measured.groups)}
    counts = measured.histogram()
    documents = measured.total("documents")
    size = measured.total("bytes")
    tokens = int(counts.sum())
    seen = np.flatnonzero(counts)
    unknown_id = tokenizer.backend.unknown_id
    seen_bytes = [tokenizer.backend.token_bytes[token_id] for token_id in seen.tolist()]
    lengths = np.fromiter(map(len, seen_bytes), int).clip(1, _LONGEST_LENGTH_SHOWN)
    tokens_by_length = np.bincount(lengths, counts[seen], _LONGEST_LENGTH_SHOWN + 1)[1:]
    is_fragment = ~np.fromiter(map(is_whole_text, seen_bytes), bool)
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
        fragment_rate=ratio(int(counts[seen][is_fragment].sum()), tokens),
        trained_on_corpus=False,
        groups=groups,
        token_lengths=(tokens_by_length / max(1, tokens)).tolist(),
        rank_frequency=_rank_frequency(counts[seen]),
        tokens_for_rare_share=metrics.tokens_for_rare_share(tokenizer.vocab_size, token_budget),
        weighted_bytes_per_token=measured.weighted_bytes_per_token(measured.group_tokens),
        encoding_path=tokenizer.encoding_path,
        lengths=Lengths.of(measured.lengths),
        fit=Fit.of(measured.lengths, seq_len) if seq_len else None,
    )


def _group_figures(group: Group) -> GroupFigures:
    return GroupFigures(
        documents=group.documents,
        bytes=group.bytes,
        tokens=group.tokens,
        bytes_per_token=ratio(group.bytes, group.tokens),
        chars_per_token=ratio(group.characters, group.tokens),
        fertility=ratio(group.tokens, group.words),
        fertility_meaningful=group.characters <= metrics.MOST_CHARACTERS_PER_WORD * group.words,
    )


def _rank_frequency(counts: Counts) -> list[tuple[int, float]]:
    """Return the share of the text's tokens at some ranks, which are spaced evenly on a logarithmic axis."""
    if not len(counts):
        return []
    shares = np.sort(counts)[::-1] / counts.sum()
    ranks = np.unique(np.geomspace(1, len(counts), _RANKS_SHOWN).round().astype(int))
    return [(rank, float(shares[rank - 1])) for rank in ranks.tolist()]


def add_differences(results: Sequence[Figures], first: Measurement, table: Counts, baseline: int, seed: int) -> None:
    """Fill in each result's difference from the baseline, its confidence interval, and the results that it ties with.

    `table` has a row for each sampled document and a column of token counts for each tokenizer. The documents are the
    same for all tokenizers, so `first` describes them.
    """
    if len(results) < 2:
        return
    strata = None
    weights = first.weights
    sample = table.astype(float)
    if weights:
        strata = first.sample["group"]
        sample *= np.array([weights[name] for name in first.groups])[strata, None]
    group_tokens = [{name: group.tokens for name, group in result.groups.items()} for result in results]
    exact = np.array([first.weighted_sum(tokens) for tokens in group_tokens], float)
    totals = metrics.resampled_totals(sample, seed, strata)
    on_sample = sample.sum(axis=0)
    sampled_share = len(table) / results[0].documents
    for index, result in enumerate(results):
        if index != baseline and exact[baseline]:
            result.difference = float(exact[index] / exact[baseline] - 1)
            if totals is not None:
                resampled = totals[:, index] / np.maximum(totals[:, baseline], 1) - 1
                centre = ratio(on_sample[index], on_sample[baseline]) - 1
                result.difference_interval = metrics.interval(resampled, centre, result.difference, sampled_share)
    for one, other in combinations(range(len(results)), 2):  # in logarithms, so that neither is the baseline
        exact_ratio = _log_ratio(exact, one, other)
        low = high = exact_ratio
        if totals is not None:
            resampled = _log_ratio(totals.T, one, other)
            low, high = metrics.interval(resampled, _log_ratio(on_sample, one, other), exact_ratio, sampled_share)
        if low <= 0 <= high:
            results[one].ties_with.append(results[other].tokenizer)
            results[other].ties_with.append(results[one].tokenizer)


def _log_ratio(tokens: NDArray[np.float64], one: int, other: int) -> Any:
    return np.log(np.maximum(tokens[one], 1) / np.maximum(tokens[other], 1))


def add_parity(result: Figures, measured: Measurement, reference: str, seed: int) -> None:
    """Fill in each group's premium over the reference group, and the Gini coefficient, from parallel text."""
    names = list(measured.groups)
    sample = measured.sample
    lines, line_of_row = np.unique(sample["line"], return_inverse=True)
    table = np.zeros((len(lines), len(names)), np.int64)
    table[line_of_row, sample["group"]] = sample["tokens"]
    totals = metrics.resampled_totals(table, seed)
    on_sample = table.sum(axis=0)
    sampled_share = len(sample) / result.documents
    result.gini = float(metrics.gini([group.tokens for group in result.groups.values()]))
    base = names.index(reference)
    if totals is not None:
        result.gini_interval = metrics.interval(
            metrics.gini(totals), float(metrics.gini(on_sample)), result.gini, sampled_share
        )
    for index, name in enumerate(names):
        group = result.groups[name]
        group.premium = ratio(group.tokens, result.groups[reference].tokens)
        if totals is not None:
            resampled = totals[:, index] / np.maximum(totals[:, base], 1)
            group.premium_interval = metrics.interval(
                resampled, ratio(on_sample[index], on_sample[base]), group.premium, sampled_share
            )


def token_hashes(tokenizer: Tokenizer) -> Counts:
    """Return a hash of each ordinary token, which is enough to compare vocabularies in a hundredth of the memory."""
    return np.sort(np.fromiter(map(hash, ordinary_tokens(tokenizer)), np.int64))


def add_overlap(results: Sequence[Figures], vocabularies: Sequence[Counts]) -> None:
    """Fill in the Jaccard index of each two vocabularies, which are given as their `token_hashes`."""
    for result, own in zip(results, vocabularies, strict=False):
        for other, theirs in zip(results, vocabularies, strict=True):
            both = np.sort(np.concatenate([own, theirs]), kind="stable")  # which only merges the two sorted runs
            shared = int(np.count_nonzero(both[1:] == both[:-1]))
            result.overlap[other.tokenizer] = ratio(shared, len(own) + len(theirs) - shared)


def differing_documents(results: Sequence[Figures], measured: Measurement, table: Counts) -> list[DifferingDocument]:
    """For each two tokenizers, find the sampled documents whose token counts differ most, in each direction."""
    found = []
    names = list(measured.groups)
    sample = measured.sample
    is_long = sample["bytes"] >= min(_MIN_BYTES_TO_DIFFER, np.median(sample["bytes"]))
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
