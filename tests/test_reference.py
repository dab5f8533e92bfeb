"""Holds docs/reference.md to the product: each command, flag, `--json` key, public name and signature."""

import inspect
import re

import pytest

import dtree
from dtree.cli.main import COMMANDS, command_parser
from tests.support import ROOT, TREES

PAGE = (ROOT / "docs/reference.md").read_text("utf-8")
SHARED, _, _ = PAGE.partition("\n## Commands\n")
SECTIONS = dict(re.findall(r"^### `dtree (\w+)`\n(.*?)(?=^##)", PAGE, re.M | re.S))
SIGNATURES = dict(re.findall(r"^\| `(\w+)\((.*?)\)` \|", PAGE.partition("\n## Python\n")[2], re.M))


def flags_in(text):
    return set(re.findall(r"(?<=`)--[a-z-]+", text))


def test_the_commands_are_listed_in_order():
    assert [*SECTIONS] == [*COMMANDS]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_lists_its_flags_and_no_others(command):
    actions = [action.option_strings for action in command_parser(command)._actions]
    flags = {next(flag for flag in names if flag.startswith("--")) for names in actions if names}
    assert flags - {"--help"} <= flags_in(SHARED + SECTIONS[command])
    assert flags_in(SECTIONS[command]) <= {flag for names in actions for flag in names}


@pytest.mark.parametrize(
    "line",
    [
        "solve party-log.json",
        "solve new-plant.json",
        "flip rare-disease.json",
        "revise rare-disease.json",
        "voi party.json --about Weather",
        "voi lease.json",
        "voi technometrics-table.json",
        "voi party.json --vary p_sun",
        "update market-share.json --binomial 4 20",
        "update normal-mean.json --normal 11 10 7 --cut 10",
        "sample market-share.json --unit-cost 1 --size 5",
        "criteria air-fare.json",
        "risk oil-wildcatter.json --target 0",
        "risk party.json --strategies",
        "risk party.json --tolerance",
        "sweep technometrics.json --vary fee",
        "sweep technometrics.json --vary fee --vary p_good",
        "tornado technometrics.json",
        "simulate new-plant.json --draws 100",
    ],
)
def test_a_command_lists_its_keys(cli, line):
    command, file, *options = line.split()
    record = cli(command, TREES / file, *options, "--json").json
    entries = [entry for found in record.values() if isinstance(found, list) for entry in found]
    keys = {*record, *(key for entry in entries if isinstance(entry, dict) for key in entry)}
    assert keys <= set(re.findall(r"`(\w+)`", SHARED + SECTIONS[command]))


@pytest.mark.parametrize("name", dtree.__all__)
def test_a_public_name_is_listed_with_its_signature(name):
    found = getattr(dtree, name)
    if name == "Solution" or name.endswith("Error"):
        assert f"`{name}`" in PAGE
        return
    written = inspect.signature(eval(f"lambda {SIGNATURES[name]}: 0")).parameters
    actual = inspect.signature(found).parameters
    assert [(p.name, p.kind) for p in written.values()] == [(p.name, p.kind) for p in actual.values()]
    for key, parameter in written.items():
        if parameter.default not in (parameter.empty, {}):
            assert parameter.default == actual[key].default


def test_no_listed_name_is_gone():
    assert SIGNATURES.keys() - {"print"} <= set(dtree.__all__)
