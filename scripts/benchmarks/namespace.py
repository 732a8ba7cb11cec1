"""Cuts this process, and all that it starts, off from every network but loopback."""

import ctypes
import fcntl
import os
import socket
import struct
from pathlib import Path

CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000
SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def keep_to_loopback() -> bool:
    """False, with nothing changed, where the system allows no network namespace."""
    libc = ctypes.CDLL(None)
    user, group = os.getuid(), os.getgid()
    if libc.unshare(CLONE_NEWNET) != 0:
        if not _may_use_user_namespace() or libc.unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0:
            return False
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    return True


def _may_use_user_namespace() -> bool:
    """Tried in a child: some systems grant one, but not the right to bring loopback up in it."""
    child = os.fork()
    if child == 0:
        try:
            if ctypes.CDLL(None).unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0:
                os._exit(ctypes.CDLL(None).unshare(CLONE_NEWNET) != 0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0
