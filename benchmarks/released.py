"""The released commit, unpacked from git, so that a benchmark can run it beside today's code."""

import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

COMMIT = "07bec09"
ROOT = Path(__file__).parents[1]


@cache
def source() -> Path:
    """It is kept between runs, so that its compiled code is too."""
    folder = Path(tempfile.gettempdir(), f"nextstop-{COMMIT}-{os.getuid()}")
    if not (folder / "src").exists():
        folder.mkdir(0o700, exist_ok=True)
        packed = subprocess.check_output(["git", "archive", COMMIT, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=packed, check=True)
    return folder / "src"


def environment(is_released: bool) -> dict[str, str]:
    """For a process that is to import the released `nextstop`, or this checkout's."""
    paths = source() if is_released else ROOT / "src", ROOT
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
