"""Messages and stored warnings spell an option as its flag. The app calls it by its field's label."""

import re
from itertools import chain

from tok.base.errors import flag
from tok.options import OF_VERB
from tok.options.declaration import OptionGroup
from tok.options.groups import ReadingOptions

_GROUPS: list[type[OptionGroup]] = [ReadingOptions, *chain.from_iterable(OF_VERB.values())]
_OPTIONS = {flag(option.name): option for group in reversed(_GROUPS) for option in group.declared()}
_LABELS = {name: option.label for name, option in _OPTIONS.items()} | {
    "--force": "Replace an earlier export",
    "--val-frac": "Held out, %",
    "--baseline": "Baseline",
}
_FLAG = re.compile(rf"(?<![^\s(])({'|'.join(_LABELS)})(?![\w-])(?: (\w+))?")


def in_app_words(message: str) -> str:
    def field(match: re.Match[str]) -> str:
        label, word = _LABELS[match[1]], match[2]
        is_choice = match[1] in _OPTIONS and word in _OPTIONS[match[1]].choices
        return f"“{label}: {word}”" if is_choice else f"“{label}”{' ' + word if word else ''}"

    return _FLAG.sub(field, message)
