"""From measurements to figures, differences and a verdict."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from tok.analysis import metrics
from tok.analysis.measurement import Counts, Group, Measurement
from tok.analysis.metrics import ratio
from tok.analysis.results import DifferingDocument, Figures, GroupFigures, TextChange
from tok.analysis.vocabulary import ordinary_tokens
from tok.tokenizer.tokenizer import Tokenizer

_LONGEST_LENGTH_SHOWN = 16
_RANKS_SHOWN = 80
_DIFFERING_SHOWN = 5
_LEAST_BYTES_TO_DIFFER = 200  # the ratio of a short document's counts is mostly noise


def figures(
    name: str, tokenizer: Tokenizer, measured: Measurement, token_budget: int, trained_on_corpus: bool
) -> Figures:
    groups = {name: _group_figures(measured.groups[name]) for name in sorted(measured.groups)}
    counts = measured.histogram()
    documents, size, tokens = measured.total("documents"), measured.total("bytes"), int(counts.sum())
    seen, unknown_id = np.flatnonzero(counts), tokenizer.family.unknown_id
    surfaces = list(map(tokenizer.family.surfaces.__getitem__, seen.tolist()))
    lengths = np.fromiter(map(len, surfaces), int).clip(1, _LONGEST_LENGTH_SHOWN)
    is_fragment = np.fromiter(map(_is_fragment, surfaces), bool)
    changed = measured.lost_documents + measured.normalised_documents
    first = measured.first_lost or measured.first_normalised
    unspaced_bytes = sum(group.bytes for group in groups.values() if not group.fertility_meaningful)
    return Figures(
        tokenizer=name,
        sha256=tokenizer.sha256,
        vocab_size=tokenizer.vocab_size,
        documents=documents,
        bytes=size,
        tokens=tokens,
        bytes_per_token=ratio(size, tokens),
        chars_per_token=ratio(measured.total("characters"), tokens),
        fertility=ratio(tokens, measured.total("words")),
        fertility_meaningful=unspaced_bytes < size / 4,
        lossless=not changed,
        loses_text=bool(measured.lost_documents),
        lossless_share=ratio(documents - changed, documents),
        first_change=TextChange(str(first.place), first.original, first.decoded) if first else None,
        unknown_rate=0.0 if unknown_id is None else ratio(counts[unknown_id], tokens),
        renyi_efficiency=metrics.renyi_efficiency(counts[seen], tokenizer.vocab_size),
        utilisation=len(seen) / tokenizer.vocab_size,
        rare_share=metrics.rare_share(counts, tokenizer.vocab_size, token_budget),
        fragment_rate=ratio(counts[seen][is_fragment].sum(), tokens),
        trained_on_corpus=trained_on_corpus,
        groups=groups,
        token_lengths=(np.bincount(lengths, counts[seen], _LONGEST_LENGTH_SHOWN + 1)[1:] / max(1, tokens)).tolist(),
        rank_frequency=_rank_frequency(counts[seen]),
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


def add_differences(results: Sequence[Figures], measured: Sequence[Measurement], baseline: int, seed: int) -> None:
    """All measurements sample the same documents, since the choice depends on the text alone."""
    table = np.column_stack([measurement.sample["tokens"] for measurement in measured])
    totals, base = metrics.resampled_totals(table, seed) if len(results) > 1 else None, results[baseline]
    for index, result in enumerate(results):
        if index == baseline or not base.tokens:
            continue
        result.difference = result.tokens / base.tokens - 1
        if totals is not None:
            replicates = totals[:, index] / np.maximum(totals[:, baseline], 1) - 1
            on_sample = ratio(table[:, index].sum(), table[:, baseline].sum()) - 1
            result.difference_interval = metrics.interval(
                replicates, on_sample, result.difference, len(table) / base.documents
            )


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


def add_overlap(results: Sequence[Figures], tokenizers: Sequence[Tokenizer]) -> None:
    if len(results) > 1:
        vocabularies = [ordinary_tokens(tokenizer).keys() for tokenizer in tokenizers]
        for result, own in zip(results, vocabularies, strict=True):
            for other, theirs in zip(results, vocabularies, strict=True):
                shared = len(own) if theirs is own else len(own & theirs)
                result.overlap[other.tokenizer] = ratio(shared, len(own) + len(theirs) - shared)


def differing_documents(results: Sequence[Figures], measured: Sequence[Measurement]) -> list[DifferingDocument]:
    """For each two tokenizers, the sampled documents whose token counts differ by the largest factor, either way."""
    found, names, sample = [], list(measured[0].groups), measured[0].sample
    is_long = sample["bytes"] >= min(_LEAST_BYTES_TO_DIFFER, np.median(sample["bytes"]))
    for first, second in combinations(range(len(results)), 2):
        one, other = measured[first].sample["tokens"], measured[second].sample["tokens"]
        factors = np.log((one + 1) / (other + 1)) * is_long
        for sign in (1, -1):
            for row in np.argsort(-sign * factors, kind="stable")[:_DIFFERING_SHOWN]:
                if sign * factors[row] > 0:
                    group, part, position, size = sample[["group", "part", "position", "bytes"]][row].tolist()
                    pair = results[first].tokenizer, results[second].tokenizer
                    counts = int(one[row]), int(other[row])
                    found.append(DifferingDocument(*pair, names[group], part, position, size, *counts))
    return found


def verdict(results: Sequence[Figures], on: str) -> str:
    """One sentence. A tokenizer that loses text cannot win."""
    losers = [result.tokenizer for result in results if result.loses_text]
    ranked = sorted((result for result in results if not result.loses_text), key=lambda result: result.tokens)
    lose = f"{' and '.join(losers)} {'loses' if len(losers) == 1 else 'lose'} text"
    if not ranked:
        return f"No tokenizer wins, because {lose}."
    best = ranked[0]
    if len(ranked) == 1:
        sentence = f"{best.tokenizer} packs {best.bytes_per_token:.2f} bytes into a token"
    elif best.tokens == ranked[1].tokens:
        sentence = f"{best.tokenizer} and {ranked[1].tokenizer} need the same number of tokens"
    else:
        saving = 1 - best.tokens / ranked[1].tokens
        sentence = f"{best.tokenizer} needs the fewest tokens, {saving:.1%} fewer than {ranked[1].tokenizer}"
        if any(_may_be_chance(*pair) for pair in ((best, ranked[1]), (ranked[1], best))):
            sentence += ", which is within chance"
    if best.trained_on_corpus and on != "val":
        sentence += ", though it was trained on this text"
    return f"{sentence}; {lose} and cannot win." if losers else f"{sentence}."


def _may_be_chance(result: Figures, other: Figures) -> bool:
    """Known only where `other` is the baseline."""
    interval = result.difference_interval
    return other.difference_interval is None and interval is not None and interval[0] < 0 < interval[1]


def flags(results: Sequence[Figures], on: str) -> list[str]:
    found = []
    for result in results:
        if change := result.first_change:
            what = "loses text" if result.loses_text else "normalises text (NFC) but loses none"
            found.append(
                f"{result.tokenizer} {what}: {1 - result.lossless_share:.1%} of documents change. "
                f"In {change.place}, {change.original!r} comes back as {change.decoded!r}."
            )
        if result.trained_on_corpus and on != "val":
            found.append(
                f"{result.tokenizer} was trained on this corpus, which flatters it. Use --on val for held-out text."
            )
    return found
