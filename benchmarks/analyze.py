"""The CPU that `analyze` takes, beside decoding and transcoding: `python -m benchmarks.analyze`."""

from __future__ import annotations

import itertools
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import av
import click
import cv2
import numpy as np

from headpose_ros.cli import analyze
from headpose_ros.offline.video_writer import ENCODER, ENCODER_OPTIONS
from headpose_ros.sources.videos import Video, codec_of
from headpose_ros.support.allocator import keep_large_buffers

RENDER = Path(__file__).resolve().parents[1] / "test/clips/profiles.mp4"
WIDTH, HEIGHT, RATE, FRAMES = 1920, 1080, 30, 150
# Of a sensor, in gray levels. With none, an encoder would have nothing to spend its bits on.
NOISE = 3.0


def write_clip(path: Path, megabits: float) -> None:
    """One person who turns their head."""
    noise = np.random.default_rng(0).normal(0, NOISE, (HEIGHT + FRAMES, WIDTH, 1))
    grain = noise.round().astype(np.int16)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast"})
        codec = codec_of(stream)
        codec.width, codec.height, codec.bit_rate = WIDTH, HEIGHT, round(megabits * 1e6)
        for shot in itertools.islice(Video(RENDER).shots(), FRAMES):
            height = shot.frame.width * HEIGHT // WIDTH
            top = (shot.frame.height - height) // 2
            picture = cv2.resize(shot.frame.bgr[top : top + height], (WIDTH, HEIGHT))
            # Far from the last frame's, so that no motion search finds it again.
            start = shot.number * 67 % FRAMES
            noisy = (picture + grain[start : start + HEIGHT]).clip(0, 255).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, format="bgr24")))
        container.mux(stream.encode())


def copy_first_frame(clip: Path, path: Path) -> None:
    with av.open(str(clip)) as source, av.open(str(path), "w") as copy:
        packet = next(source.demux(video=0))
        packet.stream = copy.add_stream_from_template(source.streams.video[0])
        copy.mux(packet)


def decode(clip: Path, _: Path) -> None:
    with av.open(str(clip)) as source:
        codec_of(source.streams.video[0]).thread_type = "AUTO"
        for _frame in source.decode(video=0):
            pass


def transcode(clip: Path, folder: Path) -> None:
    with av.open(str(clip)) as source, av.open(str(folder / "plain.mp4"), "w") as copy:
        decoder = codec_of(source.streams.video[0])
        decoder.thread_type = "AUTO"
        stream: Any = copy.add_stream(ENCODER, RATE, dict(ENCODER_OPTIONS))
        codec_of(stream).width, codec_of(stream).height = decoder.width, decoder.height
        for frame in source.decode(video=0):
            # Or the encoder would copy the source's choice of frame types.
            frame.pts, frame.pict_type = None, av.video.frame.PictureType.NONE
            copy.mux(stream.encode(frame))
        copy.mux(stream.encode())


def analysis(option: str, name: str, more: tuple[str, ...]) -> Callable[[Path, Path], None]:
    def run(clip: Path, folder: Path) -> None:
        try:
            analyze.command([str(clip), option, str(folder / name), "--overwrite", *more])
        except SystemExit as stop:
            if stop.code:
                raise

    return run


def cpu_seconds(work: Callable[[Path, Path], None], clip: Path, folder: Path) -> float:
    began = time.process_time()
    work(clip, folder)
    return time.process_time() - began


@click.command()
@click.option("--clip", type=click.Path(exists=True, path_type=Path), help="Else, a render.")
@click.option("--megabits", default=16.0, help="A second, of the render. A phone records about 16.")
@click.option("--turns", default=3, type=click.IntRange(1))
@click.argument("options", nargs=-1)
def main(clip: Path | None, megabits: float, turns: int, options: tuple[str, ...]) -> None:
    """Counts all threads' time, less that of the first frame alone. OPTIONS go to `analyze`."""
    keep_large_buffers()
    works = {
        "decoding": decode,
        "--csv": analysis("--csv", "heads.csv", options),
        "transcoding": transcode,
        "--video": analysis("--video", "annotated.mp4", options),
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if clip is None:
            write_clip(clip := folder / "clip.mp4", megabits)
        copy_first_frame(clip, first := folder / "first.mp4")
        frames, rate = Video(clip).length(), Video(clip).rate()
        click.echo(f"{frames} frames, {8e-6 * clip.stat().st_size * rate / frames:.1f} Mbit/s")
        starts: dict[str, list[float]] = {name: [] for name in works}
        wholes: dict[str, list[float]] = {name: [] for name in works}
        for work in works.values():
            work(first, folder)  # Its imports.
        for _, (name, work) in itertools.product(range(turns), works.items()):
            starts[name].append(cpu_seconds(work, first, folder))
            wholes[name].append(cpu_seconds(work, clip, folder))
    each = {}
    for name in works:
        start = statistics.median(starts[name])
        each[name] = (statistics.median(wholes[name]) - start) / (frames - 1)
        click.echo(f"{name}: {1000 * each[name]:.2f} ms a frame, and {start:.2f} s to start")
    for ours, plain in (("--csv", "decoding"), ("--video", "transcoding")):
        click.echo(f"{ours} takes {each[ours] / each[plain]:.2f} times the CPU of {plain}")


if __name__ == "__main__":
    main()
