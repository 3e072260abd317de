"""Explaining a choice in words: why it won, and what would change it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tok.analysis.sweep.size_advice import TOLERANCE, Model
from tok.base.errors import listed
from tok.base.limits import UINT16_VOCAB_SIZE
from tok.base.messages import Wording, opt, quoted
from tok.base.units import short, signed_percent
from tok.choosing.ranking import CLEARLY_FAIRER, cheapest, deciding_fact, usual_width, worst_group_figure
from tok.choosing.requirements import Requirements, described
from tok.choosing.result import NOT_QUALITY, Candidate

SIZE_LIMITS = {
    "corpus": "There is too little text to tell whether a larger vocabulary would suit this model better.",
    "sample": Wording(
        "The sample is too small to tell whether a larger vocabulary would suit this model better. "
        f"To choose on more of the corpus, raise {opt('max_bytes')}. The winner then trains on no more, unless "
        f"{opt('train_bytes')} allows it."
    ),
    "max_vocab_size": Wording(f"A larger vocabulary might cost less, but {opt('max_vocab_size')} allows none."),
}
_SUPERBPE_EVIDENCE = (
    "The evidence on SuperBPE is mixed. Its authors report better models (Liu et al. 2025). At a larger scale, Marin "
    "found lower serving cost but no robust gain in quality. Its saving shrinks on text unlike the corpus."
)
_DRAWBACKS = {
    None: "It was not trained on this text, nor sized for this model.",
    "superbpe": "Tokens span words, so a prompt that ends inside a common phrase is split unlike the training text.",
    "parity": "The largest groups need more tokens. It evens out bytes per token, not tokens per sentence.",
}
_OTHER_SCALES = (2, 4, 10, 30, 100)


def reasons(
    candidates: Sequence[Candidate], chosen: Candidate, model: Model, size_limit: str | None = None
) -> Iterator[str]:
    """Explain the choice, a sentence or two at a time. `size_limit` is a key of SIZE_LIMITS."""
    eligible = [each for each in candidates if not each.why_excluded]
    yield _why_it_won(eligible, chosen, model)
    if chosen.method:
        yield f"{chosen.tokenizer} is a {chosen.description}, trained on this text."
    yield from _cost_of_others(eligible, chosen)
    if chosen.method:
        yield SIZE_LIMITS[size_limit] if size_limit else _why_this_size(chosen)
    if len(chosen.groups) > 1:
        is_multilingual = any(each.method == "parity" for each in candidates)
        yield _worst_and_best_group(chosen, is_multilingual)
    for each in candidates:
        is_cheaper = each.cost < chosen.cost
        if each.why_excluded and is_cheaper:
            saving = 1 - each.cost / chosen.cost
            yield Wording(f"{each.tokenizer} costs {saving:.1%} less, but cannot win: {quoted(each.why_excluded)}")
        if each.method == "superbpe" and (is_cheaper or each is chosen):
            yield _SUPERBPE_EVIDENCE
    yield NOT_QUALITY


def _why_it_won(eligible: Sequence[Candidate], chosen: Candidate, model: Model) -> str:
    for_model = f"for a model of {short(model.parameters)} parameters and hidden size {model.width:,}"
    among = "Of the candidates that meet the requirements,"
    tied = [each for each in eligible if each.ties_with_cheapest and each is not chosen]
    if not tied:
        return f"{among} {chosen.tokenizer} needs the least training compute {for_model}."
    others = listed(each.tokenizer for each in tied)
    return (
        f"{among} {chosen.tokenizer} ties with {others} for the least training compute {for_model}: they are within "
        f"1%, or within chance. Of these it {deciding_fact(eligible)}."
    )


def _cost_of_others(eligible: Sequence[Candidate], chosen: Candidate) -> Iterator[str]:
    """Give the extra cost of the runner-up, and of each existing tokenizer that is behind."""
    behind = sorted((each for each in eligible if not each.ties_with_cheapest), key=lambda each: each.cost)
    named = behind[:1] + [each for each in behind[1:] if not each.method]
    if named:
        extra = (f"{each.tokenizer} costs {each.cost / chosen.cost - 1:.1%} more" for each in named)
        yield f"Compared with it, {listed(extra)}."


def _why_this_size(chosen: Candidate) -> str:
    if _is_largest_tried(chosen):
        return f"A vocabulary above {chosen.vocab_size:,} might cost even less, but none was trained on this text."
    return (
        f"It is cheapest with a vocabulary of {chosen.vocab_size:,}: "
        "a larger one would add more compute in the output layer than it saves in tokens."
    )


def _is_largest_tried(candidate: Candidate) -> bool:
    largest_size, _ = candidate.curve[-1]
    return candidate.vocab_size == largest_size


def _worst_and_best_group(chosen: Candidate, is_multilingual: bool) -> str:
    best = max(chosen.groups, key=chosen.groups.__getitem__)
    sentence = (
        f"It compresses {chosen.worst_group} worst, at {worst_group_figure(chosen):.2f} bytes per token, "
        f"against {chosen.groups[best]:.2f} for {best}."
    )
    if is_multilingual:
        sentence += " Some scripts take more bytes to say the same, which only parallel text can show."
    return sentence


def would_change(
    candidates: Sequence[Candidate], chosen: Candidate, model: Model, requirements: Requirements
) -> Iterator[str]:
    """Say under what other needs or model sizes the choice would be another."""
    # An existing tokenizer is converted only if it wins, so the others are not known to meet the requirements.
    eligible = [each for each in candidates if not each.why_excluded and (each.method or each is chosen)]

    def instead(other: Candidate) -> str:
        change = signed_percent(other.cost / chosen.cost - 1)
        return f"{other.tokenizer} with a vocabulary of {other.vocab_size:,}, which changes the cost by {change}"

    for each in sorted(candidates, key=lambda each: each.cost):
        waiver = requirements.waiver(requirements.unmet(each.fails))
        if each.method and waiver and each.cost * (1 + TOLERANCE) < chosen.cost:
            yield Wording(f"With {quoted(waiver)}: {instead(each)}.")
    portable = [each for each in eligible if each.method and "llama.cpp" not in each.fails]
    if "llama.cpp" in chosen.fails and portable:
        yield f"If the model must run in llama.cpp: {instead(cheapest(portable))}."
    plain = [each for each in eligible if each.method == "bpe"]
    if chosen.method == "superbpe" and plain:
        yield f"If tokens must stay inside words: {instead(cheapest(plain))}."
    fairest = max(eligible, key=worst_group_figure)
    if len(chosen.groups) > 1 and worst_group_figure(fairest) >= worst_group_figure(chosen) * CLEARLY_FAIRER:
        better, worse = worst_group_figure(fairest), worst_group_figure(chosen)
        gain = f"Its worst group gets {better:.2f} bytes per token, not {worse:.2f}."
        yield f"If the group that compresses worst matters most: {instead(fairest)}. {gain}"
    larger = _winner_at_another_scale(eligible, chosen, model, _OTHER_SCALES)
    yield larger or "A much larger model would favour larger sizes than were tried here."
    if smaller := _winner_at_another_scale(eligible, chosen, model, [scale**-1 for scale in _OTHER_SCALES]):
        yield smaller
    yield "To go on training an existing model, keep its tokenizer whatever it costs, or extend it."


def drawbacks(candidate: Candidate) -> Iterator[str]:
    """Say what a candidate gives up."""
    if candidate.fails:
        yield Wording(f"It{quoted(described(candidate.fails, briefly=True)).removeprefix('it')}")
    if candidate.method in _DRAWBACKS:
        yield _DRAWBACKS[candidate.method]
    if candidate.vocab_size > UINT16_VOCAB_SIZE:
        yield "Its ids need 32 bits, which doubles the shards."


def _scaled(model: Model, scale: float) -> Model:
    parameters = max(1, round(model.parameters * scale))
    width = model.width * usual_width(parameters) // usual_width(model.parameters)
    return replace(model, parameters=parameters, width=max(1, width))


def _winner_at_another_scale(
    candidates: Sequence[Candidate], chosen: Candidate, model: Model, scales: Sequence[float]
) -> str | None:
    """Name the winner at the first of these model scales at which the choice is no longer nearly the cheapest."""
    for scale in scales:
        other = _scaled(model, scale)
        points = ((other.cost(*point), point[0], each.tokenizer) for each in candidates for point in each.curve)
        cost, size, name = min(points)
        if other.cost(chosen.vocab_size, chosen.bytes_per_token) > cost * (1 + 2 * TOLERANCE):
            return f"For a model of {short(other.parameters)} parameters: {name} with a vocabulary of {size:,}."
    return None
