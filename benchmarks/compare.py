"""CPU time for each frame, beside the peers': `python -m benchmarks.compare --peers FOLDER`."""

from __future__ import annotations

import itertools
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click
import cv2
import numpy as np

from benchmarks.peers import OPNET_FILE, mediapipe_landmarker, mediapipe_mesh, yunet_at_320
from headpose_ros import HeadTracker
from headpose_ros.drawing.annotation import fitted
from headpose_ros.sources.image_messages import frame_from_message
from headpose_ros.sources.videos import Video
from headpose_ros.support.allocator import keep_large_buffers
from training import portrait
from training.teachers.opnet import SIZE as OPNET_SIZE
from training.teachers.opnet import OpNet

RATE, SIZE = 30, (640, 480)
ROUNDS, LEAST_IN_A_TURN = 9, 25
# In gray levels. An enlarged clip has none, and so compresses far better than a camera's frames.
SENSOR_NOISE = 2.0
Work = Callable[[Any], object]
Entry = tuple[Work | None, Sequence]


def milliseconds(entries: dict[str, Entry]) -> dict[str, float]:
    """CPU time of all threads for each input, in the median round.

    Entries take many turns in each round, so that a machine whose speed drifts treats all alike.
    """
    present = {name: (work, inputs) for name, (work, inputs) in entries.items() if work}
    turns = max(1, min(len(inputs) for _, inputs in present.values()) // LEAST_IN_A_TURN)
    rounds = {name: [0.0] * ROUNDS for name in present}
    for number, turn, name in itertools.product(range(ROUNDS), range(turns), present):
        work, inputs = present[name]
        began = time.process_time()
        for item in inputs[turn * len(inputs) // turns : (turn + 1) * len(inputs) // turns]:
            work(item)
        rounds[name][number] += 1000 * (time.process_time() - began) / len(inputs)
    return {name: statistics.median(times) for name, times in rounds.items()}


def report(title: str, entries: dict[str, Entry]) -> dict[str, float]:
    """Each line ends with its time over the first line's."""
    times = milliseconds(entries)
    click.echo(title)
    for name, spent in times.items():
        click.echo(f"  {name:44}{spent:7.3f} ms {spent / next(iter(times.values())):6.2f}x")
    return times


def tracking(read: Callable = lambda image: image, eyes: bool = True) -> Work:
    tracker, stamps = HeadTracker(backend="cpu", eyes=eyes), itertools.count(0, 1 / RATE)
    return lambda item: tracker.update(read(item), next(stamps))


def opnet_tracking(opnet: OpNet, images: Sequence[np.ndarray]) -> Entry:
    """It has no detector, so it is handed the true box of the frame before, free of charge."""
    tracker = HeadTracker(backend="cpu")
    found = [tracker.update(image, number / RATE) for number, image in enumerate(images)]
    boxes = [(image, np.array(heads[0].box)) for image, heads in zip(images[1:], found) if heads]
    return lambda pair: opnet.read(*pair).box, boxes


def frames_of(
    video: Path | None, faces: int, size: tuple[int, int] = SIZE, most: int = 330
) -> list[np.ndarray]:
    """Forwards and then backwards, so that the rounds join with no jump."""
    if video:
        images = [
            fitted(shot.frame.bgr, size) for shot in itertools.islice(Video(video).shots(), most)
        ]
    elif faces:
        images = [portrait.scene(*size, faces, number / 90) for number in range(min(most, 90))]
    else:
        images = [
            cv2.resize(portrait.load()[250:, number : number + 350], size) for number in range(90)
        ]
    return images + images[::-1]


def _message(bgr: np.ndarray, encoding: str) -> SimpleNamespace:
    if encoding == "jpeg":
        return SimpleNamespace(format=encoding, data=cv2.imencode(".jpg", bgr)[1].tobytes())
    pixels = (
        bgr
        if encoding == "bgr8"
        else np.ascontiguousarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV)[..., :2])
    )
    height, width = bgr.shape[:2]
    fields = {"height": height, "width": width, "step": pixels.strides[0], "is_bigendian": 0}
    return SimpleNamespace(encoding=encoding, data=pixels.data.cast("B"), **fields)


def _against_peers(peers: Path, one: Path | None, two: Path | None, nobody: Path | None) -> None:
    opnet, yunet = OpNet(peers / OPNET_FILE), yunet_at_320(peers)
    images = frames_of(one, 1)
    entries: dict[str, Entry] = {
        "ours": (tracking(), images),
        "ours, with no eyes": (tracking(eyes=False), images),
        "OpNet, no detector": opnet_tracking(opnet, images),
        "MediaPipe's Face Mesh": (mediapipe_mesh(1), images),
        "MediaPipe's Face Landmarker": (mediapipe_landmarker(peers), images),
    }
    report("640x480 video, one face", entries)

    def yunet_and_opnet(image: np.ndarray) -> None:
        for box, _ in yunet(image):
            opnet.read(image, opnet.read(image, np.array(box)).box)

    photos, ours = images[::8], HeadTracker(backend="cpu").estimate
    report(
        "one photo",
        {"ours": (ours, photos), "YuNet-s and two passes of OpNet": (yunet_and_opnet, photos)},
    )
    images = frames_of(two, 2)
    report(
        "two faces",
        {"ours": (tracking(), images), "MediaPipe, up to four": (mediapipe_mesh(4), images)},
    )
    images = frames_of(nobody, 0)
    report(
        "nobody in view", {"ours": (tracking(), images), "YuNet-s on every frame": (yunet, images)}
    )

    blank = [np.zeros((1, 1, OPNET_SIZE, OPNET_SIZE), np.float32)] * 50
    crowds: dict[str, Entry] = {
        f"ours, {n}": (tracking(), frames_of(None, n, (1280, 960), 30)) for n in (1, 16)
    }
    times = report(
        "1280x960, 1 and 16 faces", crowds | {"OpNet's network alone": (opnet.network.run, blank)}
    )
    click.echo(f"  {'each further face':44}{(times['ours, 16'] - times['ours, 1']) / 15:7.3f} ms")


def _by_size(one: Path | None) -> None:
    sizes = (SIZE, (1920, 1080), (3840, 2160))
    for encoding in ("bgr8", "yuyv"):
        entries: dict[str, Entry] = {}
        for width, height in sizes:
            messages = [
                _message(image, encoding) for image in frames_of(one, 1, (width, height), 30)
            ]
            entries[f"{width}x{height}"] = tracking(frame_from_message), messages
        report(f"one face, {encoding} messages", entries)

    def decode(message: SimpleNamespace) -> None:
        cv2.imdecode(np.frombuffer(message.data, np.uint8), cv2.IMREAD_REDUCED_GRAYSCALE_2)

    images = frames_of(one, 1, sizes[1], 30)
    noise = np.random.default_rng(0).normal(0, SENSOR_NOISE, images[0].shape).round()
    noisy = ((image + np.roll(noise, n, 0)).clip(0, 255) for n, image in enumerate(images))
    for name, clip in (("smooth", images), ("with sensor noise", noisy)):
        messages = [_message(image.astype(np.uint8), "jpeg") for image in clip]
        entries = {
            "a gray decode at half size": (decode, messages),
            "ours": (tracking(frame_from_message), messages),
        }
        kilobytes = len(messages[0].data) // 1000
        report(f"one face, 1920x1080 JPEG messages, {name}, {kilobytes} kB", entries)


@click.command()
@click.option(
    "--peers", required=True, type=Path, help="The folder with OpNet's and YuNet's files."
)
@click.option("--one", type=Path, help="A video of one face. Default: the built-in portrait.")
@click.option("--two", type=Path, help="A video of two faces.")
@click.option("--nobody", type=Path, help="A video of no face.")
def main(peers: Path, one: Path | None, two: Path | None, nobody: Path | None) -> None:
    cv2.setNumThreads(1)
    keep_large_buffers()
    _against_peers(peers, one, two, nobody)
    _by_size(one)


if __name__ == "__main__":
    main()
