"""picamera2 on a board with no camera attached."""


class Picamera2:
    @staticmethod
    def global_camera_info():
        return []
