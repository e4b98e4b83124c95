"""picamera2's event loop, for every camera at once, in the camera process's main thread.

By itself picamera2 wakes two threads for each frame, and wraps and syncs its buffers, though the door wants
one frame in six. This loop takes libcamera's requests itself, and hands the unwanted ones straight back.
"""

from __future__ import annotations

import select
import time
from typing import Any

# Between calls, requests go back in batches. Three are queued, and a Pi holds four more frames for them.
_BATCH_SECONDS = 0.04
# Of a period. At its top rate a sensor takes nearly all of one to read out, so no frame is done sooner.
_LEAST_SCAN = 0.9


class EventLoop:
    """Cameras get their buffers back only while it waits, so its thread must wait nowhere else for long.

    It stands in for picamera2's CameraManager, whose add(), cleanup() and handle_request() a camera calls.
    They are the same from picamera2 0.3.21 to 0.3.38.
    """

    def __init__(self) -> None:
        self._cameras: dict[int, Any] = {}  # by the cookie of their requests
        self._manager: Any = None

    def driving(self, picamera2: Any, completed_request: Any) -> Any:
        """The Picamera2 class, with this loop in place of its threads."""
        loop = self

        class DrivenPicamera2(picamera2):
            _cm = loop
            _newest: Any = None  # libcamera's request
            _has_new_controls = False

            def start(self) -> None:
                super().start(show_preview=None)

            def set_controls(self, controls: dict[str, Any]) -> None:
                super().set_controls(controls)
                self._has_new_controls = True

            def deliver(self, request: Any) -> None:
                older, self._newest = self._newest, request
                if older and self._has_new_controls:
                    self._has_new_controls = False
                    completed_request(older, self).release()  # which sends them along
                elif older:
                    older.reuse()
                    self.camera.queue_request(older)

            def capture_request(self, wait: float, flush: int | None) -> Any:
                deadline = time.monotonic() + wait
                if flush:
                    period = self.camera_config["controls"].get("FrameDurationLimits", (0,))[0] / 1e6
                    loop._doze(min(flush / 1e9 + _LEAST_SCAN * period, deadline))
                while True:
                    loop.handle_request()
                    if self._newest:
                        request, self._newest = completed_request(self._newest, self), None
                        if _is_whole(request) and (not flush or _exposure_start(request) >= flush):
                            return request
                        request.release()
                    if (remaining := deadline - time.monotonic()) <= 0:
                        raise TimeoutError
                    select.select([loop._manager.event_fd], [], [], remaining)

        return DrivenPicamera2

    def await_input(self, descriptor: int) -> None:
        while True:
            self.handle_request()
            if select.select([descriptor], [], [], _BATCH_SECONDS)[0]:
                return

    def _doze(self, until: float) -> None:
        while (remaining := until - time.monotonic()) > 0:
            self.handle_request()
            time.sleep(min(remaining, _BATCH_SECONDS))

    def add(self, cookie: int, camera: Any) -> None:
        self._cameras[cookie], self._manager = camera, camera.camera_manager

    def cleanup(self, cookie: int) -> None:
        del self._cameras[cookie]

    def handle_request(self, stopping: int | None = None) -> None:
        for request in self._manager.get_ready_requests() if self._manager else ():
            if request.status == request.Status.Complete and request.cookie != stopping:
                self._cameras[request.cookie].deliver(request)


def _is_whole(completed: Any) -> bool:
    """Not one of the frames that a camera gives while it starts, or after an error."""
    metadata = next(iter(completed.request.buffers.values())).metadata
    return bool(metadata.status == metadata.Status.Success)


def _exposure_start(completed: Any) -> int:
    metadata = completed.get_metadata()
    return metadata["SensorTimestamp"] - 1000 * metadata["ExposureTime"]
