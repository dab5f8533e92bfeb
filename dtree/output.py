"""Writing a file so that it is either whole or untouched."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from dtree.errors import FileError, quote

FilePath = str | os.PathLike[str]

REPORT_FORMATS = (".csv", ".md", ".html", ".json", ".txt")
PICTURE_FORMATS = (".svg", ".pdf", ".png")
DIAGRAM_FORMATS = (*PICTURE_FORMATS, ".pptx", ".tex", ".dot")


def suffix_of(path: FilePath) -> str:
    """The path's extension, such as ".svg", in lower case."""
    if not isinstance(path, str | os.PathLike):
        raise FileError(f"expected the name of a file to write, but found {quote(path)}")
    return Path(path).suffix.lower()


def format_of(path: FilePath, known: Collection[str]) -> str:
    """The path's extension, which must be one of the known ones."""
    if (suffix := suffix_of(path)) not in known:
        cause = f"this cannot be written as {quote(suffix)}" if suffix else "the name has no extension"
        raise FileError(cause, f"End the name with one of {', '.join(known)}.", [str(path)])
    return suffix


def protect(inputs: Iterable[FilePath], output: FilePath | None) -> None:
    """Refuse an output that is one of the inputs, under any name."""
    with suppress(OSError, ValueError):
        if output and any(map(Path(output).samefile, inputs)):
            cause = "this is an input file, and would be overwritten"
            raise FileError(cause, "Give the output another name.", [str(output)])


def write_file(path: FilePath, content: bytes | str) -> None:
    """Write beside the target and then take its place, so that a failure leaves the old file whole."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".dtree-{os.urandom(6).hex()}.tmp")
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise PermissionError(0, "it is read-only, or is not a plain file")
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        hint = "Check that the folder exists and that you may write there."
        raise FileError(f"cannot be written: {str(error.strerror).lower()}", hint, [str(path)]) from None
    finally:
        with suppress(OSError):
            draft.unlink()
