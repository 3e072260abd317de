"""Text has a contrast of at least 4.5, as WCAG defines it, in both themes."""

import re
import tomllib

import pytest

from tests.charts.test_seeing import luminance
from tok.base.paths import PACKAGE, app_folder
from tok.charts.style import ON_SCALE, SCALE

THEMES = tomllib.loads((app_folder() / ".streamlit" / "config.toml").read_text())["theme"]
TOKEN_CSS = (PACKAGE / "app" / "explore" / "token_panels" / "token_panels.css").read_text(encoding="utf-8")
TINTS = [f"tint-{number}" for number in range(5)]
PAGE = ["backgroundColor", "secondaryBackgroundColor"]


def contrast(one, other):
    darker, lighter = sorted(map(luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def colours(theme):
    pairs = re.findall(r"--([\w-]+): light-dark\((#\w{6}), (#\w{6})\)", TOKEN_CSS)
    own = {name: light if theme == "light" else dark for name, light, dark in pairs}
    return own | THEMES[theme] | {"white": "#ffffff"}


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize(
    ("text", "backgrounds"),
    [
        ("ink", TINTS),
        ("muted", ["tint-plain", *PAGE]),
        ("link", ["tint-plain", *PAGE]),
        ("alarm", PAGE),
        ("lit-ink", ["lit"]),
        ("textColor", PAGE),
        ("white", ["primaryColor"]),  # a picker's chips, and primary buttons
    ],
)
def test_text_stands_out_from_its_background(theme, text, backgrounds):
    known = colours(theme)
    for background in backgrounds:
        assert contrast(known[text], known[background]) >= 4.5, background


def test_a_heat_maps_numbers_stand_out_at_both_ends_of_its_scale():
    assert all(contrast(ON_SCALE, colour) >= 4.5 for _, colour in SCALE)
