"""Runs the examples in the README and the docs, in a scratch folder that holds a copy of trees/.

A `pycon` block is a doctest. A `python` block just runs. In a `console` block each `$ dtree ...` line runs,
and what follows it must match, where "..." stands for any text. A block whose fence names a file after its
language (```json party.json) is written to that file.
"""

import doctest
import re
import shlex
import shutil

import pytest
from matplotlib import pyplot

from tests.support import ROOT, TREES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_print_what_the_page_says(page, tmp_path, monkeypatch, cli, capsys):
    shutil.copytree(TREES, tmp_path / "trees")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, file, body in re.findall(
        r"^```(\w+) ?(\S*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    ):
        if file:
            (tmp_path / file).write_text(body, "utf-8")
        elif language == "python":
            exec(body, names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(body, names, page.name, str(page), 0)
            report = []
            doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
            assert not report, "".join(report)
            names = test.globs
        elif language == "console":
            for command, expected in re.findall(r"^\$ dtree (.*)\n((?:(?!\$ ).*\n)*)", body, re.M):
                capsys.readouterr()
                run = cli(*shlex.split(command, comments=True))
                if expected.strip():
                    assert doctest.OutputChecker().check_output(expected, run.out + run.err, FLAGS), run
                else:
                    assert run.status == 0, run.err
    pyplot.close("all")


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.M | re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
