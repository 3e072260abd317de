"""Prints pip constraints that hold each of Tok's dependencies at its lower bound. One without a bound is an error."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]

for requirement in [*project["dependencies"], *extras["cluster"], *extras["datasets"]]:
    bounded = re.match(r"([\w.-]+)(?:\[\w+\])?>=([\d.]+)", requirement)
    if not bounded:
        raise SystemExit(f"{requirement} has no lower bound in pyproject.toml.")
    print(f"{bounded[1]}=={bounded[2]}")
