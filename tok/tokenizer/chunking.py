"""Cutting a text into chunks that each fit a number of tokens.

A slice of a text's tokens is not the encoding of that slice of the text: it may begin inside a character, and the
tokenizer may split its ends differently. So no offsets are used here, and each chunk is measured by encoding it.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import regex

from tok.base.errors import OptionError
from tok.tokenizer.chunks import Chunk

# A character as a reader sees it, such as a letter with its marks, or a flag.
_CHARACTER = regex.compile(r"\X")
_PARAGRAPH_END = regex.compile(r"\n\s*\n|\u2029")
# An ASCII full stop needs a space after it. Those of other scripts, such as 。 and the Tibetan །, do not.
# The stops in a list's "2." and in "e.g." end no sentence.
_SENTENCE_END = regex.compile(
    r"""(?V1) (?: [.!?…] (?<! ^[ \t]*\d{1,3}\. | \b\p{L}\.\p{L}\. ) [\p{Pe}\p{Pf}"']* (?=\s)
    | [[\p{Sentence_Terminal}།]--[.!?]]+ [\p{Pe}\p{Pf}]* )
    (?: \s*\n | \s* )""",
    regex.VERBOSE | regex.MULTILINE,
)
_LINE_END = regex.compile(r"\n")
_WORD_END = regex.compile(r"[\s\u200b、，；་፡፣፤]+")
# Chinese, Japanese, Thai and the like put no spaces between words, so a word may end between any two of their letters.
_UNSPACED_LETTER = r"[\p{Line_Break=Ideographic}\p{Line_Break=Complex_Context}]"
_POSSIBLE_WORD_END = regex.compile(rf"{_WORD_END.pattern}|{_UNSPACED_LETTER}(?={_UNSPACED_LETTER})")
# The blank line tells a Markdown heading from most comments in code.
_HEADING = regex.compile(r"^#{1,6} .*\n\s*\n", regex.MULTILINE)


class Chunker:
    """Cuts one text. It looks only a little past each chunk, so its time grows in step with the text."""

    def __init__(self, text: str, count: Callable[[str], int], max_tokens: int, overlap: int) -> None:
        if max_tokens < 1:
            raise OptionError("max_tokens", "must be at least 1.")
        if not 0 <= overlap < max_tokens:
            raise OptionError("overlap", f"must be from 0 to {max_tokens - 1}, so that each chunk has some new text.")
        self._text = text
        self._max_tokens = max_tokens
        self._overlap = overlap
        self._tokens = lru_cache(64)(lambda start, end: count(text[start:end]))

    def chunks(self) -> Iterator[Chunk]:
        start = covered = 0
        while covered < len(self._text):
            end = self._best_end(start, covered)
            if end is None and start < covered:  # The overlap leaves no room for the next character.
                start = covered
                continue
            covered = end or self._end_within_character(start)
            yield Chunk(self._text[start:covered], (start, covered), self._tokens(start, covered))
            start = self._start_of_overlap(start, covered) if self._overlap else covered

    def _best_end(self, start: int, covered: int) -> int | None:
        """Return the best end for a chunk that must reach past `covered`, or None if no whole character fits."""
        too_far = self._too_far(start, covered)
        if too_far is None:
            return len(self._text)
        between_characters = {at for at in self._ends_of(_CHARACTER, start, too_far) if at > covered}
        half_full = (self._overlap + self._max_tokens) / 2
        outside_headings = between_characters - self._ends_in_headings(start, too_far)

        def last_end(pattern: regex.Pattern[str], allowed: set[int]) -> int | None:
            return self._last_that_fits(start, [at for at in self._ends_of(pattern, start, too_far) if at in allowed])

        for pattern in (_PARAGRAPH_END, _SENTENCE_END, _LINE_END, _WORD_END):
            end = last_end(pattern, outside_headings)
            if end is not None and self._tokens(start, end) >= half_full:
                return end
        # A chunk stays half empty only to keep a word whole, and not if it would then be blank.
        end = last_end(_POSSIBLE_WORD_END, between_characters)
        if end is not None and not self._text[start:end].isspace():
            return end
        return last_end(_CHARACTER, between_characters)

    def _ends_in_headings(self, start: int, end: int) -> set[int]:
        """Return the ends in a span that would part a heading from the text below it."""
        headings = _HEADING.finditer(self._text[start:end])
        return {start + at for heading in headings for at in range(heading.start() + 1, heading.end() + 1)}

    def _end_within_character(self, start: int) -> int:
        """Cut between the code points of a character that is over the limit alone, as a long emoji may be."""
        too_far = self._too_far(start, start) or len(self._text)
        end = self._last_that_fits(start, range(start + 1, too_far))
        if end is None:
            needed = self._tokens(start, start + 1)
            raise OptionError(
                "max_tokens", f"is too small: character {start:,}, {self._text[start]!r}, needs {needed} tokens alone."
            )
        return end

    def _start_of_overlap(self, start: int, end: int) -> int:
        """Return where the chunk after this one starts: at a word, or failing that at a character."""
        between_characters = self._ends_of(_CHARACTER, start, end)
        between_words = sorted(set(self._ends_of(_WORD_END, start, end)).intersection(between_characters))
        for starts in (between_words, between_characters):
            if fitting := bisect_right(starts[::-1], self._overlap, key=lambda at: self._tokens(at, end)):
                return starts[-fitting]
        return end

    def _too_far(self, start: int, covered: int) -> int | None:
        """Return an end that would put the chunk over the limit, or None if all the rest of the text fits."""
        step = self._max_tokens
        while True:
            end = min(covered + step, len(self._text))
            if self._tokens(start, end) > self._max_tokens:
                return end
            if end == len(self._text):
                return None
            step *= 2

    def _ends_of(self, pattern: regex.Pattern[str], start: int, end: int) -> list[int]:
        """Return where the matches in a span end. One that reaches the span's end might go on, so it is left out."""
        ends = (start + match.end() for match in pattern.finditer(self._text[start:end]))
        return [at for at in ends if at < end]

    def _last_that_fits(self, start: int, ends: Sequence[int]) -> int | None:
        """Return the last of the ends at which the chunk fits, found by bisection.

        More text can have fewer tokens, so this may miss a later end. But the one that it returns was measured.
        """
        fitting = bisect_right(ends, self._max_tokens, key=lambda end: self._tokens(start, end))
        return ends[fitting - 1] if fitting else None
