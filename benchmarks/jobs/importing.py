"""Opening other tools' files, beside the time that their containers alone take to parse."""

import random
import tempfile
from pathlib import Path

import openpyxl
import yaml

from benchmarks.timing import Race
from dtree import load, solve


def radiant_tree(depth, rng):
    if not depth:
        return {"payoff": rng.randint(-99, 99)}
    odds = {} if depth % 2 else {"p": "1/3"}
    branches = {f"Branch {n}": odds | radiant_tree(depth - 1, rng) for n in range(3)}
    return {"type": "chance" if odds else "decision", **branches}


def races():
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        tree, table = Path(folder, "tree.yaml"), Path(folder, "table.xlsx")
        tree.write_text(yaml.safe_dump(radiant_tree(8, rng)))
        yield Race(
            "Load Radiant YAML and solve, 9,841 nodes",
            "PyYAML's C loader",
            1 / 3,
            lambda: solve(load(tree)).value,
            lambda: yaml.load(tree.read_text(), yaml.CSafeLoader),
        )
        book = openpyxl.Workbook()
        book.active.append(["Action", *(f"State {n}" for n in range(100))])
        book.active.append(["Probability", *[0.01] * 100])
        for n in range(100):
            book.active.append([f"Action {n}", *(rng.uniform(-99, 99) for _ in range(100))])
        book.save(table)
        yield Race(
            "Load a 100 by 100 workbook and solve",
            "openpyxl",
            1 / 3,
            lambda: solve(load(table)).value,
            lambda: openpyxl.load_workbook(table),
        )
