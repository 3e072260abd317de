"""The base classes of results, which let Python print, display and plot them.

`tok/display/` does the work. It imports every result, so it is found by name, when it is first needed.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from tok.base.arguments import known_keywords
from tok.base.errors import TokError, listed

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Item = TypeVar("Item")

_HEADLINE_CHARACTERS = 160


class Displayed:
    """A result that prints as its command does, and is a short table in a notebook.

    Its repr is one line, so a dataclass that inherits it is declared with `repr=False`.
    """

    def __repr__(self) -> str:
        headline = _display("text").one_line(_module_of(self).headline(self), _HEADLINE_CHARACTERS)
        return f"<{type(self).__name__}: {headline}>"

    def __str__(self) -> str:
        text = _display("text")
        return text.paragraphs(*text.in_python_words(_module_of(self).describe(self)))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        module = _module_of(self)
        if hasattr(module, "bundle"):  # It has a look of its own, as coloured tokens have.
            return module.bundle(self)
        return _display("notebook").bundle(module.describe(self))


class DisplayedList(Displayed, list[Item]):
    """A result that is a plain list to programs, and has a list's repr."""

    __repr__ = list.__repr__

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        """IPython asks a list for this, and ignores the plain text of its bundle."""
        printer.text(self._repr_mimebundle_()["text/plain"])


class Plotted(Displayed):
    """A result that has charts in the app."""

    @known_keywords
    def plot(self, chart: str | None = None) -> "Figure":
        """Return the main chart as a Plotly figure, or the chart with this title."""
        charts = _module_of(self).charts(self)  # by title, with the main one first
        for title, figure in charts.items():
            if chart is None or str(chart).lower() == title.lower():
                return figure
        raise TokError(f"There is no chart {chart!r}. This result has {listed(map(repr, charts))}.")


def _module_of(result: Displayed) -> Any:
    """A subclass of a result, whether Tok's or a user's, is shown as that result is."""
    bases = {Displayed, DisplayedList, Plotted}
    own_class = next(each for each in type(result).__mro__ if bases & set(each.__bases__))
    return _display(own_class.__name__.lower())


def _display(module: str) -> Any:
    return import_module(f"tok.display.{module}")
