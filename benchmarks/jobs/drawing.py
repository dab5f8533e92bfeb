"""Drawing a solved tree, beside Graphviz's dot, which is handed its source ready made."""

import subprocess

from benchmarks.shapes import full_tree, leaf_payoffs, node_count
from benchmarks.timing import Race
from dtree import draw, solve

LOOKS = {
    "decision": "shape=box, fillcolor=gold",
    "chance": "shape=circle, fillcolor=skyblue",
    "terminal": "shape=triangle",
}


def plain_dot(solution):
    """What dtree's picture says, as one would write it for dot: plain labels, fills and a bold policy."""
    lines, numbers = ["digraph { rankdir=LR; node [style=filled]"], {}
    for position in solution.root.walk():
        number = numbers[position] = len(numbers)
        ends = position.kind == "terminal" and position.on_policy
        words = [position.name, f"{position.value:.2f}", f"{position.path_probability:.4f}" * ends]
        label = "\\n".join(filter(None, words))
        lines.append(f'{number} [{LOOKS[position.kind]}, label="{label}"]')
        if position.parent:
            below = "//" if position.clipped else position.probability or ""
            pen = "color=darkgreen, penwidth=2" if position.on_policy else "color=gray"
            lines.append(
                f'{numbers[position.parent]} -> {number} [label="{position.label}\\n{below}", {pen}]'
            )
    return "\n".join([*lines, "}"]).encode()


def solved(depth):
    return solve(full_tree(depth, leaf_payoffs(depth)))


def drawing(solution, form):
    return lambda: draw(solution).render(f".{form}")


def dot(solution, form):
    source = plain_dot(solution)
    return lambda: subprocess.run(["dot", f"-T{form}"], input=source, check=True, capture_output=True)


def races():
    for depth, form, goal in (6, "svg", 10), (8, "svg", 20), (6, "pdf", 2):
        solution = solved(depth)
        job = f"Solved tree to {form.upper()}, {node_count(depth):,} nodes"
        yield Race(job, "`dot`", goal, drawing(solution, form), dot(solution, form))
    for form in "svg", "pdf":
        job, peer = (
            f"Solved tree to {form.upper()}, {node_count(10):,} nodes",
            "dtree on a ninth of the nodes",
        )
        yield Race(job, peer, 1 / 12, drawing(solved(10), form), drawing(solved(8), form))
