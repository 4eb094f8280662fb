"""Print each lower bound in pyproject.toml as a pin, one a line."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["http"] + extras["xlsx"]:
    name, bound = requirement.split(">=")
    print(f"{name}=={bound}")
