"""Films a script, and writes the clip with its truth beside it."""

from __future__ import annotations

import json
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from headpose_ros import HeadPoseError
from training.render.people.person import Person, make_person
from training.render.script import Role, Script
from training.render.stage import NOSE, Actor, random_light, turn_of
from training.render.studio import Studio, Truth, developed
from training.render.textures import Backgrounds, random_cut
from training.runtime import atomic_path

# From a turn to the face frame of `Head.orientation`.
FACE_FRAME = Rotation.from_quat([0.5, 0.5, -0.5, 0.5])
# Packs' seeds start with 0 or 1, so nobody in a clip is in a pack.
_CLIPS = 2


def truth_path(video: Path) -> Path:
    return video.with_suffix(".json")


def check_video(path: Path, script: Script) -> None:
    if path.suffix.lower() != ".mp4":
        raise HeadPoseError(f"{path} does not end in .mp4. Choose an --out that does.")
    if script.camera.width % 2 or script.camera.height % 2:
        raise HeadPoseError("H.264 takes no odd width or height. Give the camera an even size.")
    if not shutil.which("ffmpeg"):
        raise HeadPoseError("Clips are encoded by ffmpeg. Run: apt install ffmpeg")


def frames(
    studio: Studio, script: Script, backgrounds: Backgrounds
) -> Iterator[tuple[np.ndarray, list[Truth]]]:
    camera, random = script.camera, np.random.default_rng(script.seed)
    light = random_light(random, script.infrared)
    background = random_cut(backgrounds.photo(random), camera.width, camera.height, random)
    people = [
        make_person(studio.assets, (_CLIPS, role.seed), age=role.age, wears=role.wears)
        for role in script.roles
    ]
    for stamp in script.stamps:
        actors = [_actor(person, role, stamp) for person, role in zip(people, script.roles)]
        image, truths = studio.photograph(camera, actors, light, background)
        yield developed(image, blur=0.5, noise=1.5, random=random), truths


def _actor(person: Person, role: Role, stamp: float) -> Actor:
    key = role.at(stamp)
    turn = turn_of(float(key["yaw"]), float(key["pitch"]), float(key["roll"]))
    return Actor(
        person=person,
        position=key["position"],
        turn=turn,
        trunk_turn=turn_of(float(key["trunk_yaw"])),
        gaze=(turn * turn_of(*key["eyes"])).apply(NOSE),
        eyes_open=float(key["eyes_open"]),
    )


def write_clip(path: Path, studio: Studio, script: Script, backgrounds: Backgrounds) -> None:
    with atomic_path(truth_path(path)) as truth_file, atomic_path(path) as video:
        truths = _encode(video, script, frames(studio, script, backgrounds))
        traits = [truth.actor.person.traits for truth in truths[0]]
        header = {
            "camera": asdict(script.camera) | {"calibrated": True},
            "rate": script.rate,
            "people": [
                {"id": number, "age": round(one.age), "eye_span": round(one.eye_span, 5)}
                for number, one in enumerate(traits, 1)
            ],
        }
        records = [
            {
                "stamp": round(stamp, 4),
                "heads": [_head(number, truth) for number, truth in enumerate(heads, 1)],
            }
            for stamp, heads in zip(script.stamps, truths)
        ]
        # A frame a line, so that a change to a clip can be read in a diff.
        lines = ",\n".join(json.dumps(record, separators=(",", ":")) for record in records)
        truth_file.write_text(f'{json.dumps(header)[:-1]}, "frames": [\n{lines}\n]}}\n')


def _encode(
    path: Path, script: Script, filmed: Iterator[tuple[np.ndarray, list[Truth]]]
) -> list[list[Truth]]:
    command = [
        *("ffmpeg", "-loglevel", "error", "-f", "rawvideo", "-pixel_format", "bgr24"),
        *("-video_size", f"{script.camera.width}x{script.camera.height}"),
        *("-framerate", str(script.rate), "-i", "-"),
        *("-c:v", "libx264", "-crf", "23", "-pix_fmt", "yuv420p", "-threads", "1"),
        f"file:{path}",
    ]
    truths = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as ffmpeg:
        assert ffmpeg.stdin
        # If ffmpeg gives up, its own words say why.
        with suppress(BrokenPipeError):
            for image, heads in filmed:
                ffmpeg.stdin.write(image.tobytes())
                truths.append(heads)
        _, complaints = ffmpeg.communicate()
    if ffmpeg.returncode:
        reason = complaints.decode(errors="replace").strip().partition("\n")[0]
        raise HeadPoseError(f"ffmpeg failed ({reason}). It needs libx264, and room to write.")
    return truths


def _rounded(values: ArrayLike, places: int) -> list[float]:
    return (np.round(np.asarray(values), places) + 0.0).tolist()


def _head(number: int, truth: Truth) -> dict:
    actor = truth.actor
    return {
        "id": number,
        "position": _rounded(actor.position, 4),
        "orientation": _rounded((actor.turn * FACE_FRAME).as_quat(), 5),
        "facing": round(truth.facing, 1),
        "box": _rounded(truth.box, 1),
        "visible": round(truth.visible, 2),
        "gaze": _rounded(actor.gaze, 4),
        "eyes_open": round(actor.eyes_open, 2),
        "eyes_visible": truth.eyes_visible,
    }
