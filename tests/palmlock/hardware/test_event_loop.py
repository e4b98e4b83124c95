"""The camera process's event loop, under the part of picamera2 0.3.38 that it relies on."""

import os
from types import SimpleNamespace

import pytest

from palmlock.hardware.cameras.event_loop import EventLoop
from support.stand_ins.with_cameras.libcamera_fakes import CameraManager, Request


class Picamera2:
    """A frame is its timestamp. `queued` has each one whose request went back, with the controls on it."""

    def __init__(self, cookie, manager):
        self.cookie, self.camera_manager, self.camera_config = cookie, manager, {"controls": {}}
        self.camera = SimpleNamespace(queue_request=self.queue_request)
        self.queued, self.controls, self.on_queued = [], {}, lambda: None
        self._cm.add(cookie, self)

    def start(self, show_preview=False):
        self.has_own_thread = show_preview is not None

    def set_controls(self, controls):
        self.controls |= controls

    def expose(self, *frames, **statuses):
        for frame in frames:
            self.camera_manager.complete(Request(self.cookie, frame, **statuses))

    def queue_request(self, request, controls=None):
        assert request.status is Request.Status.Pending
        self.queued.append((request.frame, controls or {}))
        self.on_queued()


class CompletedRequest:
    def __init__(self, request, camera):
        self.request, self._camera = request, camera

    def get_metadata(self):
        return {"SensorTimestamp": self.request.frame + 2000, "ExposureTime": 2}

    def release(self):
        self.request.reuse()
        controls, self._camera.controls = self._camera.controls, {}
        self._camera.queue_request(self.request, controls)


@pytest.fixture
def started():
    loop, manager = EventLoop(), CameraManager()
    cameras = [loop.driving(Picamera2, CompletedRequest)(cookie, manager) for cookie in range(2)]
    for camera in cameras:
        camera.start()
    assert not any(camera.has_own_thread for camera in cameras)
    yield loop, *cameras
    os.close(manager.event_fd)


def captured(camera, flush=None, wait=60):
    return camera.capture_request(wait=wait, flush=flush).request.frame


def test_a_capture_passes_over_early_frames_while_the_other_camera_is_served(started):
    _, one, other = started
    one.expose(9)
    other.expose(5, 6)
    one.on_queued = lambda: one.expose(10)
    assert (captured(one, flush=10), captured(other, wait=0)) == (10, 6)
    assert (one.queued, other.queued) == ([(9, {})], [(5, {})])


@pytest.mark.parametrize("flush", [None, 10])
def test_a_capture_from_a_silent_camera_ends_though_the_other_keeps_streaming(started, flush):
    _, one, other = started
    other.on_queued = lambda: other.expose(20)
    other.expose(20, 20)
    with pytest.raises(TimeoutError):
        captured(one, flush, wait=0.01)


@pytest.mark.parametrize("trouble", [{"frame_status": "Startup"}, {"status": "Cancelled"}])
def test_a_spoilt_frame_is_not_handed_out(started, trouble):
    _, one, _ = started
    one.expose(5, **trouble)
    with pytest.raises(TimeoutError):
        captured(one, wait=0)


def test_requests_go_back_between_calls_and_the_first_carries_new_controls(started):
    loop, one, _ = started
    call, caller = os.pipe()
    one.on_queued = lambda: os.write(caller, b"\0")
    one.set_controls({"AnalogueGain": 2})
    one.expose(5, 6, 7)
    loop.await_input(call)
    assert one.queued == [(5, {"AnalogueGain": 2}), (6, {})]
    assert captured(one) == 7
