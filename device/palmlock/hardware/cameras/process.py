"""The camera process, from both sides.

libcamera's binding keeps the GIL, and a call can stick in the kernel, where not even SIGKILL ends it. So
picamera2 runs in a child that inherits no pin, and the door waits on it only with a timeout. Calls and
answers cross a socket, one at a time, and a frame's pixels cross in shared memory.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any, Protocol

import numpy as np

from palmlock.hardware.cameras.event_loop import EventLoop
from palmlock.hardware.cameras.host import CameraHost, Readout
from palmlock.hardware.cameras.webcam import device_ioctl

PARTING_SECONDS = 1.0  # for the process to close its cameras, and again for it to die
_FRAME_BYTES = 1920 * 1920 * 3  # the most that the settings allow; untouched pages cost nothing
_MESSAGE_BYTES = 2**15
_SET_PARENT_DEATH_SIGNAL = 1  # linux/prctl.h


class HostFailure(Exception):
    """A call to the camera process came to nothing. The text says why."""


class HostLink(Protocol):
    """A camera process that has been started."""

    def call(self, method: str, *arguments: Any, timeout: float) -> Any:
        """Calls a method of CameraHost. After HostFailure the link is good only for stop()."""

    def stop(self) -> bool:
        """Ends the process, from any thread, in bounded time. False while it cannot be ended."""


class CameraProcess:
    """`program` is what Python is told to run. It must end in serve()."""

    def __init__(self, *program: str) -> None:
        self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs, os.fdopen(os.memfd_create("frame"), "r+b") as memory:
            memory.truncate(_FRAME_BYTES)
            self._frame = mmap.mmap(memory.fileno(), 0, prot=mmap.PROT_READ)
            handles = theirs.fileno(), memory.fileno()
            self._child = subprocess.Popen(
                [sys.executable, "-P", *(program or ("-m", __name__)), *map(str, handles)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=handles,
                start_new_session=True,  # Ctrl-C is for the parent, which then stops this one in order
            )

    def call(self, method: str, *arguments: Any, timeout: float) -> Any:
        try:
            self._socket.settimeout(timeout)
            self._socket.send(pickle.dumps((method, arguments)))
            failure, result = pickle.loads(self._socket.recv(_MESSAGE_BYTES))
        except TimeoutError:
            raise HostFailure("its process does not answer") from None
        except (OSError, EOFError):
            raise HostFailure("its process has ended") from None
        if failure:
            raise HostFailure(failure)
        if method == "read" and result:
            shape, *rest = result
            return Readout(np.ndarray(shape, np.uint8, self._frame).copy(), *rest)
        return result

    def stop(self) -> bool:
        with suppress(OSError), self._socket:
            self._socket.shutdown(socket.SHUT_RDWR)
        for _ in range(2):
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(PARTING_SECONDS)
                return True
            self._child.kill()
        return False


def serve() -> None:
    """The camera process. It answers calls until the socket closes."""
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)  # a hung child must free the cameras
    link, frame = socket.socket(fileno=int(sys.argv[-2])), mmap.mmap(int(sys.argv[-1]), 0)
    host, loop = None, EventLoop()
    with suppress(OSError):
        while request := link.recv(_MESSAGE_BYTES):
            method, arguments = pickle.loads(request)
            try:
                host = host or _real_host(loop, frame)
                result = getattr(host, method)(*arguments)
                if isinstance(result, Readout):
                    result = (result.pixels.shape, *result[1:])
                answer = pickle.dumps((None, result))
            except Exception as error:
                answer = pickle.dumps((explained(error), None))
            link.send(answer)
            loop.await_input(link.fileno())
    if host:
        host.close()


def explained(error: Exception) -> str:
    """picamera2 wraps the error that names the cause in one that does not."""
    return repr(error.__cause__ or error)[:500]


def _real_host(loop: EventLoop, frame: mmap.mmap) -> CameraHost:
    from picamera2 import CompletedRequest, MappedArray, Picamera2

    def share(pixels: np.ndarray) -> np.ndarray:
        shared = np.ndarray(pixels.shape, np.uint8, frame)
        shared[:] = pixels
        return shared

    return CameraHost(
        loop.driving(Picamera2, CompletedRequest), MappedArray, share, device_ioctl, time.monotonic
    )


if __name__ == "__main__":
    serve()
