"""Build the wheels that an example's stand-ins.toml spells out, into its `wheels` folder."""

import sys
import tomllib
from pathlib import Path

from tests.support.wheels import build_wheel

if __name__ == "__main__":
    example = Path(sys.argv[1])
    for pin, files in tomllib.loads((example / "stand-ins.toml").read_text(encoding="utf-8")).items():
        build_wheel(pin, files, example / "wheels")
