"""Palm texture: line codes, the elastic matcher and keypoints."""
