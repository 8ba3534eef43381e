"""Topics that carry H.264 or H.265, a packet in each message."""

from __future__ import annotations

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from headpose_ros.errors import HeadPoseError
from headpose_ros.imaging.decoded import Display, frame_from_decoded
from headpose_ros.imaging.frame import Frame

# For bags that do not hold their types' definitions.
DEFINITIONS = {
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": (
        "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\n"
        "uint8 flags\nbool is_bigendian\nuint8[] data"
    ),
    "foxglove_msgs/msg/CompressedVideo": (
        "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
    ),
}
# A word in a message's format, such as "libx264" or "hevc_nvenc", and its decoder.
_CODECS = {"264": "h264", "265": "hevc", "hevc": "hevc"}
# A decoder holds back at most this many frames, to put them in order.
_MOST_PENDING = 32


def header_of(message: Any) -> Any:
    if hasattr(message, "header"):
        return message.header
    return SimpleNamespace(stamp=message.timestamp, frame_id=message.frame_id)


def video_codec(message: Any) -> str:
    """Empty for a message that holds a whole picture."""
    name = message.format if hasattr(message, "format") else message.encoding
    codec = next((codec for word, codec in _CODECS.items() if word in name.lower()), "")
    if not codec and message.__msgtype__ in DEFINITIONS:
        raise HeadPoseError(f"The video topic is in '{name}'. Record H.264 or H.265.")
    return codec


class VideoDecoder:
    """Gives each frame with the header of the message that it came in."""

    def __init__(self, codec: str) -> None:
        import av

        self._av = av
        self._codec: Any = av.CodecContext.create(codec, "r")
        self._headers: dict[int, Any] = {}
        self._count = 0

    def decode(self, message: Any) -> Iterator[tuple[Any, Frame]]:
        packet = self._av.Packet(bytes(message.data))
        self._count += 1
        packet.pts, self._headers[self._count] = self._count, header_of(message)
        self._headers.pop(self._count - _MOST_PENDING, None)
        return self._frames(packet)

    def finish(self) -> Iterator[tuple[Any, Frame]]:
        return self._frames(None)

    def _frames(self, packet: Any) -> Iterator[tuple[Any, Frame]]:
        try:
            frames = self._codec.decode(packet)
        except self._av.FFmpegError:
            raise HeadPoseError(
                "They cannot be decoded: they are damaged, or come before the first key frame."
            ) from None
        for decoded in frames:
            if header := self._headers.pop(decoded.pts, None):
                yield header, frame_from_decoded(decoded, Display())
