"""Code for a command's process to run first, as `before=`, so that the run meets a mishap."""

import os
import sys

import pytest

# Root passes over file permissions only by its capabilities, and any process may give up its own.
UNPRIVILEGED = """
import ctypes, os
if os.geteuid() == 0:
    version_3_of_this_process, no_capabilities = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert ctypes.CDLL(None).capset(version_3_of_this_process, no_capabilities) == 0
"""
needs_permissions = pytest.mark.skipif(
    os.name != "posix" or (os.geteuid() == 0 and sys.platform != "linux"), reason="file permissions don't bind here"
)

_AT_CALL = """
import itertools, os, signal, sys
calls = itertools.count(1)
def watch(frame, event, function):
    if event == "c_return" and frame.f_code.co_filename.endswith({module!r}) and function.__name__ in {names!r}:
        if next(calls) == {number}:
            os.kill(os.getpid(), signal.{ending})
sys.setprofile(watch)
"""


def stopped(ending, module, names, number=1):
    """The signal `ending` comes just after the file `module` made its `number`th call of these built-in functions."""
    return _AT_CALL.format(ending=ending, module=module, names=names, number=number)


def disk_full_at(size):
    """No file can grow past this many bytes. Python would keep bytecode that the limit cut short."""
    limit = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    return f"import resource, sys; sys.dont_write_bytecode = True; {limit}"
