"""The part of libcamera's Python binding that the event loop uses, after its src/py/libcamera."""

import os
from collections import deque
from contextlib import suppress
from enum import Enum
from types import SimpleNamespace

_FrameStatus = Enum("Status", "Success Error Cancelled Startup")


class CameraManager:
    def __init__(self):
        self.event_fd = os.eventfd(0, os.EFD_NONBLOCK)
        self._ready = deque()

    def complete(self, request):
        self._ready.append(request)
        os.eventfd_write(self.event_fd, 1)

    def get_ready_requests(self):
        with suppress(BlockingIOError):
            os.eventfd_read(self.event_fd)
        return [self._ready.popleft() for _ in range(len(self._ready))]


class Request:
    Status = Enum("Status", "Pending Complete Cancelled")

    def __init__(self, cookie, frame, status="Complete", frame_status="Success"):
        self.cookie, self.frame, self.status = cookie, frame, self.Status[status]
        metadata = SimpleNamespace(status=_FrameStatus[frame_status], Status=_FrameStatus)
        self.buffers = {"main": SimpleNamespace(metadata=metadata)}

    def reuse(self):
        self.status = self.Status.Pending
