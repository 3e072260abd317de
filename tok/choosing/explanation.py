"""Explaining a choice in words: why it won, and what would change it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tok.analysis.sweep.size_advice import TOLERANCE, Model
from tok.base.errors import listed
from tok.base.units import short, signed_percent
from tok.choosing.ranking import CLEARLY_FAIRER, cheapest, usual_width, worst_group_figure
from tok.choosing.result import NOT_QUALITY, Candidate

_EXACT_IN_LLAMA_CPP = ("bpe-llama3", "bpe-gpt2")
_OTHER_SCALES = (2, 4, 10, 30, 100)


def reasons(candidates: Sequence[Candidate], chosen: Candidate, model: Model) -> Iterator[str]:
    """Explain the choice, a sentence or two at a time."""
    eligible = [each for each in candidates if not each.why_excluded]
    yield _why_it_won(eligible, chosen, model)
    if chosen.method:
        yield f"{chosen.tokenizer} is a {chosen.description}, trained on this text."
    yield from _cost_of_others(eligible, chosen)
    if chosen.method:
        yield _why_this_size(chosen)
    if len(chosen.groups) > 1:
        is_multilingual = any(each.method == "parity" for each in candidates)
        yield _worst_and_best_group(chosen, is_multilingual)
    for each in candidates:
        if each.why_excluded:
            yield f"{each.tokenizer} cannot win: {each.why_excluded}"
    yield NOT_QUALITY


def _why_it_won(eligible: Sequence[Candidate], chosen: Candidate, model: Model) -> str:
    for_model = f"for a model of {short(model.parameters)} parameters and hidden size {model.width:,}"
    tied = [each for each in eligible if each.ties_with_cheapest and each is not chosen]
    if not tied:
        return f"{chosen.tokenizer} needs the least training compute {for_model}."
    if any(worst_group_figure(each) * CLEARLY_FAIRER <= worst_group_figure(chosen) for each in tied):
        why = "does better on the group that compresses worst"
    elif chosen is cheapest(eligible):
        why = "is slightly the cheapest"
    else:
        why = "has the fewest drawbacks"
    others = listed(each.tokenizer for each in tied)
    return (
        f"{chosen.tokenizer} ties with {others} for the least training compute {for_model}: they are within 1%, or "
        f"within chance. Of these it {why}."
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


def would_change(candidates: Sequence[Candidate], chosen: Candidate, model: Model) -> Iterator[str]:
    """Say under what other needs or model sizes the choice would be another."""
    eligible = [each for each in candidates if not each.why_excluded]

    def instead(other: Candidate) -> str:
        cost = signed_percent(other.cost / chosen.cost - 1)
        return f"{other.tokenizer} with a vocabulary of {other.vocab_size:,}, whose cost is {cost}"

    runnable = [each for each in eligible if each.tokenizer in _EXACT_IN_LLAMA_CPP and each.method == "bpe"]
    if chosen.method and runnable and chosen not in runnable:
        yield f"If the model must run in llama.cpp: {instead(cheapest(runnable))}."
    if chosen.method == "superbpe":
        plain = cheapest([each for each in eligible if each.method == "bpe"])
        yield f"If tokens must stay inside words: {instead(plain)}."
    fairest = max(eligible, key=worst_group_figure)
    if len(chosen.groups) > 1 and worst_group_figure(fairest) >= worst_group_figure(chosen) * CLEARLY_FAIRER:
        better, worse = worst_group_figure(fairest), worst_group_figure(chosen)
        gain = f"Its worst group gets {better:.2f} bytes per token, not {worse:.2f}."
        yield f"If the group that compresses worst matters most: {instead(fairest)}. {gain}"
    larger = _winner_at_another_scale(eligible, chosen, model, _OTHER_SCALES)
    yield larger or "A much larger model would favour larger sizes than were tried here."
    if smaller := _winner_at_another_scale(eligible, chosen, model, [scale**-1 for scale in _OTHER_SCALES]):
        yield smaller
    if chosen.method and _is_largest_tried(chosen):
        yield "More text would allow a larger vocabulary, which may cost less."
    yield "To go on training an existing model, keep its tokenizer whatever it costs, or extend it."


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
