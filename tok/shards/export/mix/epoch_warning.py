"""The warning for a mix that repeats a group too often."""

from collections.abc import Mapping

from tok.base.errors import listed
from tok.base.messages import Wording, opt

_MOST_EPOCHS = 4  # up to which repeated text is nearly as good as new (Muennighoff et al. 2023)


def repetition_warnings(epochs: Mapping[str, float]) -> list[str]:
    over = [
        f"{name or 'the corpus'} ({count:,.2f})" for name, count in epochs.items() if round(count, 2) > _MOST_EPOCHS
    ]
    if not over:
        return []
    return [
        Wording(
            f"More than {_MOST_EPOCHS} epochs of {listed(over)}. Further repeats teach a model less and less "
            f"(Muennighoff et al. 2023): lower the share or {opt('tokens')}, or add text."
        )
    ]
