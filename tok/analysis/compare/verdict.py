"""What a comparison comes to in words: who wins, and who changes the text."""

from collections.abc import Sequence

from tok.analysis.compare.result import Figures
from tok.analysis.measure import metrics
from tok.analysis.measure.metrics import ratio
from tok.base.units import counted


def verdict(results: Sequence[Figures]) -> str:
    """Say in one sentence which tokenizer needs the fewest tokens. One that loses text cannot win."""
    losers = [result.tokenizer for result in results if result.loses_text]
    ranked = sorted((each for each in results if not each.loses_text), key=lambda each: -each.fair_bytes_per_token)
    lose = f"{' and '.join(losers)} {'loses' if len(losers) == 1 else 'lose'} text"
    if not ranked:
        return f"No tokenizer wins, because {lose}."
    best, *others = ranked
    if tied := [other for other in others if other.tokenizer in best.ties_with]:
        names = " and ".join(each.tokenizer for each in (best, *tied))
        gap = _saving(best, tied[-1])
        why = f"the {gap:.1%} between them is within chance" if gap else "they need the same number of tokens"
        sentence = f"{names} tie: {why}"
    elif others:
        sentence = f"{best.tokenizer} needs the fewest tokens{_margin(best, others[0])}"
    else:
        sentence = f"{best.tokenizer} gives {best.fair_bytes_per_token:.2f} bytes per token"
    if best.weighted_bytes_per_token:
        sentence += f", {metrics.WEIGHED}"
    if best.may_have_seen_text:
        sentence += f", though {best.tokenizer if tied else 'it'} was trained on this text"
    return f"{sentence}; {lose} and cannot win." if losers else f"{sentence}."


def _margin(best: Figures, second: Figures) -> str:
    """Word the winner's margin as the table of differences shows it, which is against the baseline."""
    if best.difference == 0 and second.difference > 0:
        return f": {second.tokenizer} needs {second.difference:.1%} more"
    return f", {_saving(best, second):.1%} fewer than {second.tokenizer}"


def _saving(best: Figures, other: Figures) -> float:
    return 1 - ratio(other.fair_bytes_per_token, best.fair_bytes_per_token)


def change_warnings(result: Figures) -> list[str]:
    """Warn if the tokenizer loses or normalises text, with the first example."""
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
