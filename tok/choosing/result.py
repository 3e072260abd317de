"""The result of `tok choose`. Its fields are the keys of `tok choose --json`."""

import shlex
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tok.analysis.sweep.size_advice import Model
from tok.base.displayed import Plotted
from tok.base.messages import flag
from tok.base.units import signed_percent
from tok.corpus.split.rules import AnySplit
from tok.options.choosing import RUNTIMES
from tok.pipeline.diagnostics import Diagnostics

if TYPE_CHECKING:
    from tok.tokenizer.tokenizer import Tokenizer

COST = (
    "Cost is the compute to train your model on one byte of this text: "
    "6 × (parameters + vocabulary size × hidden size) ÷ bytes per token."
)
NOT_QUALITY = "Cost is not quality: it is the compute to train on a text, not what a model learns from it."
_DESCRIPTIONS = {
    None: "existing tokenizer",
    "superbpe": "new BPE whose tokens may span words",
    "parity": "new BPE that evens out the languages",
}


@dataclass
class Candidate:
    tokenizer: str
    method: str | None  # None for one that was not trained here
    vocab_size: int
    bytes_per_token: float  # on held-out text, with each group at its share of the corpus
    cost: float
    groups: dict[str, float]  # the bytes per token of each
    worst_group: str
    sha256: str
    sentence: list[str]  # the tokens of the result's example sentence
    gives_up: list[str]
    curve: list[tuple[int, float]]  # bytes per token at each vocabulary size
    command: str | None = None  # the command that trains it
    why_excluded: str | None = None
    ties_with_cheapest: bool = False  # true of the cheapest that can win too
    fails: dict[str, str] = field(default_factory=dict)  # why it does not meet each requirement, asked for or not
    pattern: str | None = None  # the one that its training was given
    eval_bytes_per_token: float | None = None

    @property
    def description(self) -> str:
        """What kind of tokenizer it is, since a name such as bpe-gpt2 does not tell a new one from GPT-2's own."""
        if self.method == "bpe":
            return f"new BPE with the split pattern of {self.tokenizer.removeprefix('bpe-')}"
        return _DESCRIPTIONS.get(self.method, f"new {self.method} tokenizer")


@dataclass
class Requirement:
    """Something that can be asked of a tokenizer, and whether it holds of the chosen one."""

    name: str
    statement: str
    is_required: bool
    holds: bool

    def __str__(self) -> str:
        return f"{self.statement}: {'yes' if self.holds else 'no, and it was not required'}"


@dataclass
class Retraining:
    """The winner's second training, on more text than the candidates had. That tokenizer is the one that is saved."""

    bytes: int
    eval_bytes_per_token: float | None = None


@dataclass(repr=False)
class Choice(Plotted):
    candidates: list[Candidate]  # cheapest first
    choice: str
    reasons: list[str]
    would_change: list[str]
    model: Model
    corpus: dict[str, Any]
    split: AnySplit
    text: str  # what was read, and how it was split, in words
    sentence: str
    command: str
    skipped: Diagnostics
    warnings: list[str]
    settings: dict[str, Any] = field(default_factory=dict)
    requirements: list[Requirement] = field(default_factory=list)
    size_limited_by: str | None = None  # sample or corpus, if more text might make a larger vocabulary cheaper
    retraining: Retraining | None = None
    copies_left_out: int = 0  # bytes of near-copies of held-out documents, which the candidates did not train on

    @property
    def headline(self) -> str:
        headline = f"Use {self.choice}, with a vocabulary of {self.chosen.vocab_size:,}"
        if self.size_limited_by:
            return f"{headline}; a larger {self.size_limited_by} might justify more"
        return headline

    @property
    def runtimes(self) -> dict[str, str]:
        """The runtimes in which the chosen tokenizer gives exactly its ids, and the conversion that each reads."""
        return {each.name: RUNTIMES[each.name] for each in self.requirements if each.holds and each.name in RUNTIMES}

    @property
    def chosen(self) -> Candidate:
        return next(each for each in self.candidates if each.tokenizer == self.choice)

    @property
    def tokenizer(self) -> "Tokenizer":
        """The chosen tokenizer, to use or to save."""
        return self._tokenizer

    @tokenizer.setter
    def tokenizer(self, chosen: "Tokenizer") -> None:
        self._tokenizer = chosen  # it is not a field, so it stays out of the JSON

    def outcome(self, candidate: Candidate) -> str:
        if candidate.why_excluded:
            return "cannot win"
        if candidate is self.chosen:
            return "chosen"
        return "a tie" if candidate.ties_with_cheapest and self.chosen.ties_with_cheapest else ""

    def summary(self) -> list[dict[str, str]]:
        """Return a row for each candidate, as it is shown."""
        rows = []
        for each in self.candidates:
            row = {
                "tokenizer": each.tokenizer,
                "result": self.outcome(each),
                "what it is": each.description,
                "vocabulary": f"{each.vocab_size:,}",
                "bytes per token": f"{each.bytes_per_token:.3f}",
                "cost vs. the choice": signed_percent(each.cost / self.chosen.cost - 1),
            }
            if each.eval_bytes_per_token is not None:
                row["on the other text"] = f"{each.eval_bytes_per_token:.3f}"
            if len(each.groups) > 1:
                row["lowest bytes per token"] = f"{each.groups[each.worst_group]:.2f} in {each.worst_group}"
            rows.append(row)
        return rows

    def commands(self) -> str:
        """Return a script that chooses again, and then trains each candidate and checks that it came out the same."""
        lines = [self.command]
        for each in self.candidates:
            if each.command:
                checksum = shlex.quote(f"{each.sha256}  {each.tokenizer}/tokenizer.json")
                training = f"{each.command} {flag('output_dir')} {shlex.quote(each.tokenizer)}"
                lines += ["", training]
                if each is self.chosen or not self.copies_left_out:  # a command trains on the near-copies too
                    lines.append(f"echo {checksum} | shasum -a 256 -c")
        return "\n".join(lines)
