import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TREES = ROOT / "trees"
AWKWARD_LABEL = 'a<b>&"c" [bold] $x$ 決定'


def needs(program):
    """Skips a test where a system program is missing, except in CI, which installs them all."""
    missing = shutil.which(program) is None and not os.environ.get("CI")
    return pytest.mark.skipif(missing, reason=f"needs {program}")
