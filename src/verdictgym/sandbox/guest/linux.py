"""The system calls that Python does not wrap."""

import ctypes
import os
import struct
import sys

IS_LINUX = sys.platform == "linux"
SET_PDEATHSIG, SET_DUMPABLE, SET_SECCOMP, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVS = 1, 4, 22, 36, 38

_libc = ctypes.CDLL(None, use_errno=True)
_NO_CAPABILITIES = struct.pack("Ii", 0x20080522, 0), bytes(24)


def call(name: str, *arguments: int | bytes | None) -> int:
    """Call a function of the C library, and raise `OSError` if it fails."""
    # Variadic functions such as prctl read whole registers, which a C int does not fill.
    widened = [ctypes.c_long(one) if isinstance(one, int) else one for one in arguments]
    result: int = getattr(_libc, name)(*widened)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
    return result


def prctl(option: int, value: int, data: bytes | int = 0) -> None:
    if IS_LINUX:
        call("prctl", option, value, data, 0, 0)


def address_of(data: bytes) -> int:
    return ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value or 0


def drop_capabilities() -> None:
    if IS_LINUX:
        call("capset", *_NO_CAPABILITIES)


if IS_LINUX:
    for _name in ("prctl", "capset", "syscall"):
        getattr(_libc, _name)  # looked up once here, and not again in every fork
