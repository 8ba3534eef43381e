"""Writes annotated videos, in H.264."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import IO, Any

import numpy as np

from headpose_ros.drawing.annotation import annotated, fitted
from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.camera import Camera
from headpose_ros.offline.planes import Colours, annotated_planes, plain_colours
from headpose_ros.sources.recording import Shot
from headpose_ros.sources.videos import codec_of, opened_video
from headpose_ros.support.files import atomic_file, writing
from headpose_ros.tracking.head import Head

ENCODER, ENCODER_OPTIONS = "libx264", {"preset": "ultrafast"}
_CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".avi": "avi"}
# Tells our videos from a user's own, which are never replaced.
_COMMENT = "Annotated by headpose_ros"


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in _CONTAINERS:
        endings = ", ".join(_CONTAINERS)
        raise HeadPoseError(f"Cannot write a video named {path}. End it in {endings}.")


def is_our_video(path: Path) -> bool:
    try:
        with opened_video(path) as container:
            return _COMMENT in container.metadata.values()
    except HeadPoseError:
        return False


class _Sink:
    """Keeps the system's error from PyAV, which would garble it, until `check` raises it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.tell = file, file.tell
        self._error: OSError | None = None

    def _attempt(self, operation: Callable[..., int], *arguments: Any) -> int:
        try:
            return operation(*arguments)
        except OSError as error:
            self._error = error
            return 0

    def write(self, data: bytes) -> int:
        self._attempt(self._file.write, data)
        return len(data)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._attempt(self._file.seek, offset, whence)

    def check(self) -> None:
        if self._error:
            raise self._error


class _Encoder(ExitStack):
    """It starts with its first frame, whose size it takes."""

    def __init__(self, path: Path, rate: float) -> None:
        super().__init__()
        check_video_name(path)
        self._path, self._rate = path, Fraction(rate).limit_denominator(1001)
        self._stream: Any = None

    def _start(self, width: int, height: int, colours: Colours) -> None:
        import av

        self._sink = _Sink(self.enter_context(atomic_file(self._path)))
        self.callback(self._sink.check)
        container = av.open(self._sink, "w", _CONTAINERS[self._path.suffix.lower()])
        self._container = self.enter_context(container)
        container.metadata["comment"] = _COMMENT
        # Players want even sides.
        self._size = width + width % 2, height + height % 2
        self._stream = container.add_stream(ENCODER, self._rate, dict(ENCODER_OPTIONS))
        codec = codec_of(self._stream)
        codec.width, codec.height = self._size
        codec.colorspace, codec.color_range = colours.space, colours.range
        codec.color_primaries, codec.color_trc = colours.primaries, colours.curve
        self._colours, self._to_frame = colours, av.VideoFrame.from_ndarray

    def write(self, image: np.ndarray) -> None:
        if self._stream is None:
            self._start(image.shape[1], image.shape[0], Colours())
        if image.shape[1::-1] != self._size:
            image = fitted(image, self._size)
        frame = self._to_frame(np.ascontiguousarray(image), format="bgr24")
        self._encode(self._colours.converted(frame))

    def write_annotated(self, shot: Shot, heads: list[Head], camera: Camera) -> None:
        size = shot.frame.width, shot.frame.height
        colours = plain_colours(shot)
        if colours and self._stream is None:
            self._start(*size, colours)
        if shot.decoded and colours and (size, colours) == (self._size, self._colours):
            self._encode(annotated_planes(shot.decoded, size, heads, camera, colours))
        else:
            self.write(annotated(shot.frame.bgr, heads, camera))

    def _encode(self, frame: Any) -> None:
        with writing(self._path):
            self._container.mux(self._stream.encode(frame))
            self._sink.check()

    def finish(self) -> None:
        if self._stream is not None:
            self._container.mux(self._stream.encode())


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """With no frame, there is no file."""
    with _Encoder(path, rate) as encoder:
        yield encoder.write
        encoder.finish()


@contextmanager
def annotating_writer(
    path: Path, rate: float
) -> Iterator[Callable[[Shot, list[Head], Camera], None]]:
    """Likewise, and it draws the heads."""
    with _Encoder(path, rate) as encoder:
        yield encoder.write_annotated
        encoder.finish()
