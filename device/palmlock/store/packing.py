"""Several byte strings as one."""

from collections.abc import Iterable


def pack(parts: Iterable[bytes]) -> bytes:
    return b"".join(piece for part in parts for piece in (len(part).to_bytes(4), part))


def unpack(packed: bytes) -> list[bytes]:
    parts, start = [], 0
    while start < len(packed):
        end = start + 4 + int.from_bytes(packed[start : start + 4])
        if end > len(packed):
            raise ValueError("a part runs past the end")
        parts.append(packed[start + 4 : end])
        start = end
    return parts
