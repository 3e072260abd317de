"""What a tokenizer must do before its cost counts. Each requirement is tried on the tokenizer, and none is assumed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from tok.analysis.check.splitting import number_splits
from tok.base.errors import TokError, listed
from tok.base.messages import Wording, opt, quoted
from tok.choosing.result import Requirement
from tok.options.choosing import RUNTIMES, CandidateOptions, RequirementOptions
from tok.tokenizer.config import ROLES
from tok.tokenizer.io.conversion import why_not_exact
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.blank import blank_tokenizer

Failures = dict[str, str]  # by the name of each requirement that a tokenizer does not meet, the reason

_WORDS_WITH_MARKS = ("हिन्दी", "ที่นี่", "re\u0301sume\u0301")
_LONG_NUMBER = "1234567"
_STATEMENTS = {
    **{name: f"Same ids in {name}" for name in RUNTIMES},
    "marks": "Combining marks stay in their words",
    "digits": "Numbers split evenly",
}
_WAIVERS = {"marks": "allow_split_marks", "digits": "allow_uneven_digits"}


@dataclass(frozen=True)
class Requirements:
    options: RequirementOptions
    shared: CandidateOptions

    @cached_property
    def blank(self) -> Tokenizer:
        """A tokenizer with the special tokens, the template and the digits that were asked for, and no merges."""
        blank, _ = blank_tokenizer(self.shared.vocabulary())
        return blank

    def is_required(self, name: str) -> bool:
        if name in RUNTIMES:
            return name in self.options.runtimes
        if name == "digits" and self.shared.digits:  # the user has said how numbers are to be split
            return False
        return name not in _WAIVERS or not getattr(self.options, _WAIVERS[name])

    def unmet(self, failures: Mapping[str, str]) -> Failures:
        """Return the failures that keep a tokenizer from winning."""
        return {name: reason for name, reason in failures.items() if self.is_required(name)}

    def quick_failures(self, tokenizer: Tokenizer) -> Failures:
        """Try all that needs no conversion."""
        failures = {}
        if any(len(_pretokens(tokenizer, word)) > 1 for word in _WORDS_WITH_MARKS):
            failures["marks"] = "it splits words at combining marks, so Indic scripts and Thai need more tokens."
        if len(number_splits(tokenizer)) > 1:
            failures["digits"] = "it splits numbers unevenly, which makes arithmetic harder."
        largest = self.options.max_vocab_size
        if largest and tokenizer.vocab_size > largest:
            failures["size"] = f"it has more than {largest:,} tokens."
        if difference := next(self._differences_from_blank(tokenizer), None):
            failures["vocabulary"] = difference
        return failures

    def _differences_from_blank(self, tokenizer: Tokenizer) -> Iterator[str]:
        """Yield what an existing tokenizer lacks of the options that every new candidate obeys."""
        asked, blank = self.shared.changed(), self.blank
        if "digits" in asked and _pretokens(tokenizer, _LONG_NUMBER) != _pretokens(blank, _LONG_NUMBER):
            yield Wording(f"it does not split numbers as {opt('digits', self.shared.digits)} does.")
        names = [name for name in blank.backend.added_tokens if name not in tokenizer.backend.added_tokens]
        if asked.keys() - {"digits"} and names:
            yield f"it lacks {listed(names, 3)}."
        for setting in (*ROLES, "chat_template"):
            wanted = getattr(blank.config, setting)
            if wanted and asked.keys() & {setting, "preset"} and getattr(tokenizer.config, setting) != wanted:
                yield Wording(f"it does not have the {opt(setting)} that was asked for.")

    def report(self, failures: Mapping[str, str]) -> list[Requirement]:
        """List what holds of a tokenizer that has been tried in every way, whether it was required or not."""
        return [
            Requirement(name, statement, self.is_required(name), name not in failures)
            for name, statement in _STATEMENTS.items()
        ]

    def waiver(self, unmet: Collection[str]) -> str | None:
        """Return the options under which these requirements would not apply, or None if there are none."""
        runtimes = [name for name in self.options.runtimes if name not in unmet]
        if not runtimes or not _STATEMENTS.keys() >= set(unmet):
            return None
        flags = [Wording(opt(option, True)) for name, option in _WAIVERS.items() if name in unmet]
        if runtimes != self.options.runtimes:
            flags.append(Wording("only " + " and ".join(opt("runtime", name) for name in runtimes)))
        return _joined(" and ", flags)

    def conflict(self, failures_by_candidate: Mapping[str, Failures]) -> TokError:
        """Word the error for requirements that no candidate meets, from the candidates that come closest."""
        unmet = {name: self.unmet(failures) for name, failures in failures_by_candidate.items()}
        closest: dict[frozenset[str], str] = {}
        for name, failures in unmet.items():
            if failures and not any(other and other.keys() < failures.keys() for other in unmet.values()):
                closest.setdefault(frozenset(failures), name)
        digits = Wording(f" with {opt('digits', self.shared.digits)}" if self.shared.digits else "")
        lines = [Wording(f"No candidate meets every requirement{quoted(digits)}.")]
        is_due_to_digits = self.shared.digits not in (None, "1")  # then a conversion's advice on patterns would mislead
        for name in closest.values():
            reasons = described(unmet[name], briefly=is_due_to_digits)
            waiver = self.waiver(unmet[name])
            advice = Wording(f" To accept that, give {quoted(waiver)}." if waiver else "")
            lines.append(Wording(f"{name} cannot win: {quoted(reasons)}{quoted(advice)}"))
        return TokError(_joined("\n", lines))


def runtime_failures(tokenizer: Tokenizer, runtimes: Iterable[str] = RUNTIMES) -> Failures:
    """Convert a tokenizer for each runtime and compare the ids, as `tok convert` does."""
    reasons = {name: why_not_exact(tokenizer, RUNTIMES[name]) for name in runtimes}
    return {name: reason for name, reason in reasons.items() if reason}


def described(failures: Mapping[str, str], *, briefly: bool = False) -> str:
    """Join the reasons into sentences, of which the first starts with "it". A conversion's own can be long."""
    reasons = [reason for name, reason in failures.items() if name not in RUNTIMES]
    if runtimes := [name for name in failures if name in RUNTIMES]:
        problem = f"it would not give the same ids in {' or '.join(runtimes)}"
        reasons.insert(0, f"{problem}." if briefly else _joined(": ", [problem, failures[runtimes[0]]]))
    return _joined(" Also, ", reasons)


def _joined(separator: str, messages: Iterable[str]) -> str:
    return Wording(separator.join(quoted(message) for message in messages))


def _pretokens(tokenizer: Tokenizer, text: str) -> list[bytes]:
    return tokenizer.backend.pretokens(text) or [text.encode()]  # only a byte-level BPE tells its pre-tokens
