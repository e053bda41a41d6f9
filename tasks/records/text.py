"""From a path to text, whatever the compression, encoding and line ends."""

import bz2
import codecs
import gzip
import io
import logging
import lzma
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

from verdictgym.core.errors import UsageError, describe

_log = logging.getLogger("verdictgym")
_SAMPLE_BYTES = 1 << 16
_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh9": bz2, b"\xfd7zXZ": lzma}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, which it begins with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_NOT_TEXT = {
    b"PK\x03\x04": "is a zip archive or a spreadsheet. Unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "is a spreadsheet. Save it as CSV",
    b"\x28\xb5\x2f\xfd": "is compressed with zstd. Unpack it first",
}


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("verdictgym.cp1252", _as_windows_text)


@contextmanager
def open_bytes(path: str | os.PathLike[str]) -> Iterator[io.BufferedReader]:
    """The file's content, decompressed; `-` is standard input. Trouble is a `UsageError`."""
    with ExitStack() as stack:
        try:
            if path == "-":
                stream: Any = sys.stdin.buffer
            else:
                stream = stack.enter_context(open(os.path.expanduser(path), "rb", _SAMPLE_BYTES))
            for magic, module in _COMPRESSIONS.items():
                if stream.peek(len(magic)).startswith(magic):
                    unpacked = stack.enter_context(module.open(stream))
                    stream = io.BufferedReader(unpacked, _SAMPLE_BYTES)
                    break
        except FileNotFoundError:
            raise UsageError(f"There is no file {path}. Check the path.") from None
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise UsageError(f"Cannot read {path}: {reason}. Check the path.") from None
        try:
            yield stream
        except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
            raise UsageError(
                f"{path} is damaged or cut short ({describe(error)}). Copy it again."
            ) from None


@contextmanager
def open_text(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """The file as text with `\\n` line ends, for formats that are not rows."""
    with open_bytes(path) as stream:
        yield decode(stream, str(path))


def decode(stream: io.BufferedReader, name: str) -> TextIO:
    head = stream.peek(_SAMPLE_BYTES)
    for magic, problem in _NOT_TEXT.items():
        if head.startswith(magic):
            raise UsageError(f"{name} {problem}.")
    encoding = _encoding(head, name)
    errors = "verdictgym.cp1252" if encoding.startswith("utf-8") else "replace"
    return io.TextIOWrapper(stream, encoding, errors)


def _encoding(head: bytes, name: str) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    if len(head) >= 4:
        if head[1] == head[3] == 0 and head[0] and head[2]:
            return "utf-16-le"
        if head[0] == head[2] == 0 and head[1] and head[3]:
            return "utf-16-be"
    if b"\0" in head[:64]:
        raise UsageError(f"{name} is not text. Save it as JSONL, JSON, CSV, TSV or Parquet.")
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        _log.warning("%s is not UTF-8, so it is read as Windows-1252. Save it as UTF-8.", name)
    return "utf-8"
