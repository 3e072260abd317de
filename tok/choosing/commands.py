"""The commands that repeat a choice, or the training of one candidate, on the same text."""

import shlex
from dataclasses import dataclass

from tok.base.redaction import without_secret
from tok.options.declaration import OptionGroup
from tok.options.reading import ReadingOptions
from tok.options.split import SplitOptions


@dataclass(frozen=True)
class Commands:
    sources: list[str]
    reading: ReadingOptions
    split: SplitOptions

    def choose(self, tokenizers: list[str], *groups: OptionGroup) -> str:
        return self._line("choose", [word for name in tokenizers for word in ("-t", name)], groups)

    def train(self, *groups: OptionGroup) -> str:
        return self._line("train", [], groups)

    def _line(self, verb: str, words: list[str], groups: tuple[OptionGroup, ...]) -> str:
        flags = [word for group in groups for word in group.flags()]
        line = ["tok", verb, *self.sources, *self.reading.flags(), *self.split.flags(), *words, *flags]
        return shlex.join(map(without_secret, line))
