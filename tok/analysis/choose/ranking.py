"""From measured candidates to a choice, and to its reasons in words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tok.analysis.choose.result import NOT_QUALITY, Candidate
from tok.analysis.compare.result import Figures
from tok.analysis.sweep.size_advice import TOLERANCE, Model
from tok.base.errors import listed
from tok.base.units import short, signed_percent

_EXACT_IN_LLAMA_CPP = ("bpe-llama3", "bpe-gpt2")
_FAIRER = 1.05  # by so much must the group that compresses worst gain, for that to break a tie
_OTHER_SCALES = (2, 4, 10, 30, 100)


def usual_width(parameters: int) -> int:
    """A power law through GPT-2 small (85M, 768) and Llama 2 7B (6.5B, 4096), in steps of 64."""
    return max(1, round(12 * (parameters / 85e6) ** 0.386)) * 64


def best_size(curve: Sequence[tuple[int, float]], model: Model) -> int:
    """The cheapest. A smaller one that costs a little more would blur the comparison between candidates."""
    return min(curve, key=lambda point: model.cost(*point))[0]


def cheapest(candidates: Sequence[Candidate]) -> Candidate:
    return min((each for each in candidates if not each.why_excluded), key=lambda each: each.cost)


def mark_ties(candidates: Sequence[Candidate], against_cheapest: Sequence[Figures]) -> None:
    """Costs tie within the adviser's tolerance, or within what another draw of held-out documents could change."""
    best = cheapest(candidates)
    for each, figures in zip(candidates, against_cheapest, strict=True):
        least = (figures.difference_interval or [figures.difference])[0]
        ratio = each.cost / best.cost
        is_near = ratio <= 1 + TOLERANCE or ratio * (1 + least) <= 1 + figures.difference
        each.ties_with_cheapest = is_near and not each.why_excluded


def pick(candidates: Sequence[Candidate]) -> Candidate:
    """Of those that tie, one that is clearly the fairest, else the one that gives up least, else the cheapest."""
    tied = [each for each in candidates if each.ties_with_cheapest]
    fair = [each for each in tied if _worst(each) * _FAIRER > max(map(_worst, tied))]
    return min(fair, key=lambda each: (len(each.gives_up), each.cost))


def _worst(candidate: Candidate) -> float:
    return candidate.groups[candidate.worst_group]


def reasons(candidates: Sequence[Candidate], chosen: Candidate, model: Model) -> Iterator[str]:
    name, eligible = chosen.tokenizer, [each for each in candidates if not each.why_excluded]
    whose = f"for a model of {short(model.parameters)} parameters and hidden size {model.width:,}"
    if tied := [each for each in eligible if each.ties_with_cheapest and each is not chosen]:
        why = "is slightly the cheapest" if chosen is cheapest(candidates) else "has the fewest drawbacks"
        if any(_worst(each) * _FAIRER <= _worst(chosen) for each in tied):
            why = "does better on the group that compresses worst"
        others = listed(each.tokenizer for each in tied)
        yield (
            f"{name} ties with {others} for the least training compute {whose}: they are within 1%, or within chance. "
            f"Of these it {why}."
        )
    else:
        yield f"{name} needs the least training compute {whose}."
    if chosen.method:
        yield f"{name} is a {chosen.description}, trained on this text."
    behind = sorted((each for each in eligible if not each.ties_with_cheapest), key=lambda each: each.cost)
    named = {each.tokenizer: each for each in [*behind[:1], *(each for each in behind if not each.method)]}
    if named:
        extra = (f"{other} costs {each.cost / chosen.cost - 1:.1%} more" for other, each in named.items())
        yield f"Compared with it, {listed(extra)}."
    if chosen.method and chosen.vocab_size == chosen.curve[-1][0]:
        yield f"A vocabulary above {chosen.vocab_size:,} might cost even less, but none was trained on this text."
    elif chosen.method:
        yield (
            f"It is cheapest with a vocabulary of {chosen.vocab_size:,}: "
            "a larger one would add more compute in the output layer than it saves in tokens."
        )
    if len(chosen.groups) > 1:
        best = max(chosen.groups, key=chosen.groups.__getitem__)
        scripts = " Some scripts take more bytes to say the same, which only parallel text can show."
        yield (
            f"It compresses {chosen.worst_group} worst, at {_worst(chosen):.2f} bytes per token, "
            f"against {chosen.groups[best]:.2f} for {best}."
        ) + scripts * any(each.method == "parity" for each in candidates)
    yield from (f"{each.tokenizer} cannot win: {each.why_excluded}" for each in candidates if each.why_excluded)
    yield NOT_QUALITY


def would_change(candidates: Sequence[Candidate], chosen: Candidate, model: Model) -> Iterator[str]:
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
    fairest = max(eligible, key=_worst)
    if len(chosen.groups) > 1 and _worst(fairest) >= _worst(chosen) * _FAIRER:
        gain = f"Its worst group gets {_worst(fairest):.2f} bytes per token, not {_worst(chosen):.2f}."
        yield f"If the group that compresses worst matters most: {instead(fairest)}. {gain}"
    larger, smaller = (
        next(
            filter(None, (_winner_for(_scaled(model, scale**sign), eligible, chosen) for scale in _OTHER_SCALES)), None
        )
        for sign in (1, -1)
    )
    yield larger or "A much larger model would favour larger sizes than were tried here."
    yield from filter(None, [smaller])
    if chosen.method and chosen.vocab_size == chosen.curve[-1][0]:
        yield "More text would allow a larger vocabulary, which may cost less."
    yield "To go on training an existing model, keep its tokenizer whatever it costs, or extend it."


def _scaled(model: Model, scale: float) -> Model:
    parameters = max(1, round(model.parameters * scale))
    width = model.width * usual_width(parameters) // usual_width(model.parameters)
    return replace(model, parameters=parameters, width=max(1, width))


def _winner_for(model: Model, candidates: Sequence[Candidate], chosen: Candidate) -> str | None:
    """None where the choice would still be nearly the cheapest."""
    points = ((model.cost(*point), point[0], each.tokenizer) for each in candidates for point in each.curve)
    cost, size, name = min(points)
    if model.cost(chosen.vocab_size, chosen.bytes_per_token) <= cost * (1 + 2 * TOLERANCE):
        return None
    return f"For a model of {short(model.parameters)} parameters: {name} with a vocabulary of {size:,}."
