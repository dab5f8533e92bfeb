"""What one of the survey's processes does, other than run a command.

python -m benchmarks.cell make SHAPE SIZE FILE
python -m benchmarks.cell time STATEMENT SMALL_FILE FILE    prints the statement's CPU seconds
"""

import sys
import time

import dtree


def make(shape, size, file):
    from benchmarks.models import build

    dtree.save(build(shape, int(size)), file)
    return 0


def timed(statement, file):
    """Its CPU seconds, and an exit status like a command's."""
    code = compile(statement, "job", "exec")
    names = {name: getattr(dtree, name) for name in code.co_names if name in dtree.__all__}
    names |= {"model": dtree.load(file)} if "model" in code.co_names else {"file": file}
    start, status = time.process_time(), 0
    try:
        exec(code, names)
    except dtree.DtreeError:
        status = 2
    return time.process_time() - start, status


def report_time(statement, small, file):
    timed(statement, small)  # This one pays for the imports.
    seconds, status = timed(statement, file)
    print(seconds)
    return status


if __name__ == "__main__":
    sys.exit({"make": make, "time": report_time}[sys.argv[1]](*sys.argv[2:]))
