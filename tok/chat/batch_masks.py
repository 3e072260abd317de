"""Computes the loss masks of many encoded conversations at once."""

from collections.abc import Sequence

import numpy as np

from tok.chat.loss import LossSpans, Mask
from tok.chat.rendered import RenderedChat
from tok.pipeline.columns import gathered, starts_of
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.fast.bulk_encoder import Encoded
from tok.tokenizer.offsets.spans import locate
from tok.tokenizer.tokenizer_json.engine import Ids

_ROWS_AT_ONCE = 64  # Offsets take many times the memory of ids.


class BatchMasker:
    """Where tokens spell their text, their lengths show where they lie. Any other text is aligned on its own."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._bytes = np.frombuffer(b"".join([*backend.token_bytes, b" "]), np.uint8)
        self._sizes = np.fromiter(map(len, backend.token_bytes), np.int64)
        self._starts = starts_of(self._sizes)
        continues_character = self._bytes & 0xC0 == 0x80
        characters_before = starts_of(~continues_character)
        self._characters_begun = characters_before[self._starts + self._sizes] - characters_before[self._starts]
        self._starts_inside_character = continues_character[self._starts] & (self._sizes > 0)

    def masks(self, chats: Sequence[RenderedChat], encoded: Encoded) -> tuple[Mask, list[int]]:
        """Return the masks end to end, and the rows whose tokens do not spell their text."""
        bounds = np.append(0, np.cumsum(encoded.lengths))
        mask = np.zeros(len(encoded.ids), bool)
        changed_rows = []
        for first in range(0, len(chats), _ROWS_AT_ONCE):
            some = chats[first : first + _ROWS_AT_ONCE]
            own_bounds = bounds[first : first + len(some) + 1]
            tokens = slice(own_bounds[0], own_bounds[-1])
            mask[tokens], changed = self._of_spelled(some, encoded.ids[tokens], own_bounds - own_bounds[0])
            changed_rows += [first + row for row in changed]
        for row in changed_rows:
            tokens = slice(bounds[row], bounds[row + 1])
            chars = locate(self._backend, chats[row].text, encoded.ids[tokens].tolist()).chars
            mask[tokens] = chats[row].loss.mask(*chars.T)
        return mask, changed_rows

    def _of_spelled(self, chats: Sequence[RenderedChat], ids: Ids, bounds: np.ndarray) -> tuple[Mask, list[int]]:
        """Mask the rows whose tokens spell their text as if they were one text, and list the other rows."""
        indices = ids.astype(np.intp)  # NumPy would convert them again for each lookup.
        sizes = self._sizes[indices]
        spelled = gathered(self._bytes, self._starts[indices], sizes).tobytes()
        byte_bounds = np.append(0, sizes.cumsum())[bounds].tolist()
        characters = np.append(0, self._characters_begun[indices].cumsum())

        included, excluded, changed_rows = [], [], []
        for row, (chat, shift) in enumerate(zip(chats, characters[bounds[:-1]].tolist(), strict=True)):
            if spelled[byte_bounds[row] : byte_bounds[row + 1]] == chat.text.encode():
                included += [(start + shift, end + shift) for start, end in chat.loss.included]
                excluded += [(start + shift, end + shift) for start, end in chat.loss.excluded]
            else:
                changed_rows.append(row)
        token_starts = characters[:-1] - self._starts_inside_character[indices]
        return LossSpans(included, excluded).mask(token_starts, characters[1:]), changed_rows
