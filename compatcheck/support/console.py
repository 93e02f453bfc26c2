"""Whether a terminal obeys ANSI codes. The classic Windows console does only once it is asked to."""

import sys
from typing import TextIO

_VIRTUAL_TERMINAL_PROCESSING = 0x0004


def enable_ansi_codes(stream: TextIO) -> bool:
    """False if they would be printed as text."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        kernel = ctypes.windll.kernel32
        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno())), ctypes.c_ulong()
        is_console = kernel.GetConsoleMode(handle, ctypes.byref(mode))
        return bool(is_console and kernel.SetConsoleMode(handle, mode.value | _VIRTUAL_TERMINAL_PROCESSING))
    return True
