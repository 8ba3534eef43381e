"""Reads video files, with their own timestamps."""

from __future__ import annotations

import io
import itertools
import math
import statistics
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from headpose_ros.errors import HeadPoseError
from headpose_ros.imaging.decoded import Display, frame_from_decoded
from headpose_ros.sources.recording import Decoded, Report, Shot, refuse

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts"),
    *(".wmv", ".flv", ".3gp", ".ogv", ".gif"),
    *(".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg"),
}
_USUAL_RATE = 30.0
# A file is cut short when its packets end this many seconds before its header says.
_MOST_SHORTFALL = 0.6
# FFmpeg would play a text file, as a terminal would show it.
_TEXT_CODEC = "ansi"


@contextmanager
def opened_video(path: Path) -> Iterator[Any]:
    """A PyAV container with a video stream."""
    import av

    if not path.is_file():
        raise HeadPoseError(f"{path} does not exist, or is not a file. Check the path.")
    with ExitStack() as stack:
        try:
            # Given a name, FFmpeg might take it for a protocol; and a playlist may name any host.
            file = stack.enter_context(io.FileIO(path))
            # The suffix helps FFmpeg with raw streams. The rest may not be valid text.
            file.name = f"video{path.suffix.encode(errors='replace').decode()}"
            options = {"protocol_whitelist": "none"}
            container = stack.enter_context(av.open(file, "r", container_options=options))
            stream = container.streams.best("video")
        except PermissionError as error:
            raise HeadPoseError(f"Cannot read {path}: {error.strerror}.") from None
        except (av.FFmpegError, OSError, UnicodeError):
            stream = None
        codec = stream and codec_of(stream)
        if not codec or codec.name == _TEXT_CODEC:
            raise HeadPoseError(
                f"{path} is not a video that can be read, or is cut before its index. "
                "Copy it again, or convert it to MP4."
            )
        yield container


def codec_of(stream: Any) -> Any:
    """PyAV has renamed it."""
    return stream.cctx if hasattr(stream, "cctx") else stream.codec_context


def _rate(container: Any) -> float:
    stream = container.streams.best("video")
    rate = float(stream.average_rate or stream.guessed_rate or 0)
    return rate if 0 < rate < 1000 else _USUAL_RATE


def _usual_gap(container: Any) -> float:
    """Seconds between the first frames. 0 if they do not tell."""
    import av

    times = []
    with suppress(av.FFmpegError):
        for packet in itertools.islice(container.demux(container.streams.best("video")), 16):
            if packet.pts is not None:
                times.append(float(packet.pts * packet.time_base))
    gaps = [later - earlier for earlier, later in itertools.pairwise(sorted(times))]
    return statistics.median_low(gaps) if gaps else 0.0


def _promised_seconds(container: Any) -> float:
    if container.format.name == "avi":
        # FFmpeg shortens a cut AVI's duration to what is there, but leaves its count of frames.
        return container.streams.best("video").frames / _rate(container)
    return (container.duration or 0) / 1e6


class _Decoding:
    """Goes through a container's frames. Afterwards it knows how far the file reached."""

    def __init__(self, container: Any) -> None:
        self._container, self.stream = container, container.streams.best("video")
        codec_of(self.stream).thread_type = "AUTO"
        self.end, self.bad_packets = 0.0, 0

    def __iter__(self) -> Iterator[Any]:
        import av

        try:
            # Sound counts towards the end too, as it does towards the stated length.
            for packet in self._container.demux():
                if (time := packet.pts or packet.dts) and packet.time_base:
                    self.end = max(self.end, (time + (packet.duration or 0)) * packet.time_base)
                if packet.stream is self.stream:
                    try:
                        yield from packet.decode()
                    except av.FFmpegError:
                        self.bad_packets += 1
        except av.FFmpegError:
            self.bad_packets += 1


@dataclass(frozen=True)
class Video:
    path: Path
    # A calibration's width and height. If they are the stored picture's, it allows for the shape
    # of the pixels, and they are left as they are.
    calibrated_size: tuple[int, int] | None = None

    def length(self) -> int:
        with opened_video(self.path) as container:
            return round(_promised_seconds(container) * _rate(container))

    def rate(self) -> float:
        with opened_video(self.path) as container:
            stated, gap = _rate(container), _usual_gap(container)
        # A time-lapse often states the camera's rate, and not its own.
        return 1 / gap if gap > max(1.0, 2 / stated) else stated

    def shots(self, report: Report = refuse) -> Iterator[Shot]:
        with opened_video(self.path) as container:
            period, promised = 1 / _rate(container), _promised_seconds(container)
            decoding, start, stamp, display = _Decoding(container), 0.0, -math.inf, None
            for number, decoded in enumerate(decoding):
                if display is None:
                    display, start = self._display(decoding.stream, decoded), decoded.time or 0.0
                # A raw stream has no timestamps.
                stated = (decoded.time or 0.0) - start
                stamp = stated if stated > stamp else stamp + period
                yield Shot(
                    number=number,
                    nanoseconds=round(stamp * 1e9),
                    frame=frame_from_decoded(decoded, display),
                    decoded=Decoded(decoded, display),
                )
            reached = float(decoding.end) - min((container.start_time or 0) / 1e6, 0.0)
        if display is None:
            raise HeadPoseError(
                f"{self.path} has no frame that can be read. Convert it to MP4 (H.264)."
            )
        if 0 < reached < promised - max(_MOST_SHORTFALL, 1.5 * period):
            report(
                f"{self.path} is cut short: it ends at {stamp:.1f} of {promised:.1f} s. "
                "Copy it again."
            )
        elif decoding.bad_packets:
            count = decoding.bad_packets
            report(f"{self.path} is damaged: {count} frames could not be read. Copy it again.")

    def _display(self, stream: Any, first: Any) -> Display:
        is_calibrated = self.calibrated_size == (first.width, first.height)
        return Display.of(first, 1.0 if is_calibrated else float(stream.sample_aspect_ratio or 1))
