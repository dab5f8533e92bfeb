import json
import os
from dataclasses import dataclass

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

from dtree.cli.main import main

matplotlib.use("agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that the tests need, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI allows no skip. {report.longrepr[2]}"
    return report


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one message of a run that was refused."""
        assert (self.status, self.out) == (2, "")
        return self.err


@pytest.fixture
def cli(capsys):
    """Runs the `dtree` command in this process: `cli("solve", path, "--json").json["value"]`."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Run(status, *capsys.readouterr())

    return run
