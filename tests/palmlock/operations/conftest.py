from support.site import door, open_door  # noqa: F401
