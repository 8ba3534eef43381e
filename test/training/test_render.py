"""Rendering itself, which needs the assets and OpenGL."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros import Camera, HeadPoseError, HeadTracker
from training.packs.labels import EYES, QUATERNION
from training.packs.pack import Pack
from training.render.assets import cache_path
from training.render.clips import FACE_FRAME
from training.render.people.person import make_person
from training.render.stage import NOSE, Actor, hand_at, random_light, sight_to, turn_of
from training.render.studio import Studio

pytest.importorskip("moderngl", reason="rendering needs moderngl")
pytestmark = pytest.mark.skipif(
    not cache_path().exists(), reason="needs the assets: python -m training render assets"
)

CLOSE_UP = Camera.from_fov(200, 200, 18)
LENSES = {
    "pinhole": Camera(320, 240, fx=300, fy=300, cx=150, cy=130),
    "distorted": Camera(320, 240, fx=300, fy=310, cx=160, cy=120, distortion=(-0.3, 0.1, 0.01, 0)),
    "fisheye": Camera(640, 480, fx=200, fy=200, cx=320, cy=240, model="equidistant"),
}


@pytest.fixture(scope="module")
def studio():
    return Studio()


def actor_of(studio, seed=0, wears=(), position=(0, 0, 1), yaw=0, pitch=0, roll=0):
    person = make_person(studio.assets, [9, seed], age=30, wears=wears)
    sight = sight_to(np.array(position))
    turn = sight * turn_of(yaw, pitch, roll)
    return Actor(person, np.array(position, float), turn, sight * turn_of(yaw), turn.apply(NOSE))


def shoot(studio, *actors, camera=CLOSE_UP, light=None):
    light = light or random_light(np.random.default_rng(1), infrared=False)
    background = np.full((camera.height, camera.width, 3), 120, np.uint8)
    return studio.photograph(camera, actors, light, background)


def test_labels_agree_with_the_tracker(studio):
    tracker, random, errors, shifts, spans = HeadTracker(), np.random.default_rng(0), [], [], []
    for seed in range(24):
        yaw, pitch, roll = random.uniform(-20, 20, 3)
        actor = actor_of(studio, seed, yaw=yaw, pitch=pitch, roll=roll)
        image, (truth,) = shoot(studio, actor)
        (head,) = tracker.estimate(image, CLOSE_UP)
        errors.append(np.subtract(head.angles, (yaw, pitch, roll)))
        shifts.append((CLOSE_UP.project(*head.position) - truth.eye_point) / truth.eye_span)
        spans.append(0.063 / head.position[2] * CLOSE_UP.fx / truth.eye_span)
    assert np.abs(errors).mean(axis=0).max() < 7
    assert np.abs(np.mean(shifts, axis=0)).max() < 0.07
    assert np.mean(spans) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("lens", LENSES)
def test_pupils_are_where_any_lens_projects_them(studio, lens):
    camera = LENSES[lens]
    position = np.array(camera.ray(camera.width * 0.85, camera.height * 0.3)) * 0.45
    actor = actor_of(studio, position=position)
    dark = replace(random_light(np.random.default_rng(0), infrared=True), pupil_glow=0.0)
    image, (truth,) = shoot(studio, actor, camera=camera, light=dark)
    glowing, _ = shoot(studio, actor, camera=camera, light=replace(dark, pupil_glow=1.0))
    rows, columns = np.nonzero(cv2.absdiff(glowing, image)[..., 0] > 30)
    left = columns > truth.eye_point[0]
    pupils = np.array([[columns[side].mean(), rows[side].mean()] for side in (left, ~left)])
    assert pupils.mean(axis=0) == pytest.approx(truth.eye_point, abs=0.06 * truth.eye_span)
    assert np.linalg.norm(pupils[0] - pupils[1]) == pytest.approx(truth.eye_span, rel=0.07)

    (head,) = HeadTracker().estimate(shoot(studio, actor, camera=camera)[0], camera)
    error = Rotation.from_quat(head.orientation) * (actor.turn * FACE_FRAME).inv()
    assert np.degrees(error.magnitude()) < 15


@pytest.mark.parametrize("seed", range(4))
def test_pupils_follow_the_gaze_and_lids_hide_them(studio, seed):
    actor, light = (
        actor_of(studio, seed, wears=["scarf"]),
        random_light(np.random.default_rng(0), True),
    )

    def pupils(**changes):
        dark, bright = (
            shoot(studio, replace(actor, **changes), light=replace(light, pupil_glow=glow))[0]
            for glow in (0.0, 1.0)
        )
        return np.argwhere(cv2.absdiff(dark, bright)[..., 0] > 30)

    ahead = pupils().mean(axis=0)
    assert pupils(gaze=turn_of(25).apply(NOSE)).mean(axis=0)[1] > ahead[1] + 1.5
    assert pupils(gaze=turn_of(0, -20).apply(NOSE)).mean(axis=0)[0] < ahead[0] - 1
    assert not len(pupils(eyes_open=0.0))


def test_eyes_are_visible_unless_something_hides_them(studio):
    def visible(actor):
        return shoot(studio, actor)[1][0].eyes_visible

    plain = actor_of(studio)
    assert visible(plain) and visible(replace(plain, eyes_open=0.0))
    assert visible(actor_of(studio, wears=["glasses", "mask"]))
    assert not visible(actor_of(studio, wears=["sunglasses"]))
    assert not visible(actor_of(studio, yaw=150))
    assert not visible(replace(plain, hand=hand_at(0, 8, tilt=90)))


def test_the_nearer_person_hides_the_other(studio):
    near, far = actor_of(studio, 0), actor_of(studio, 1, position=(0, 0, 2))
    behind_the_camera = actor_of(studio, 2, position=(0, 0, -3))
    for camera in LENSES.values():
        image, truths = shoot(studio, far, near, behind_the_camera, camera=camera)
        assert [round(truth.visible) for truth in truths] == [0, 1, 0]
        assert [truth.eyes_visible for truth in truths] == [False, True, False]
        x, y = truths[1].eye_point.astype(int)
        assert (image[y, x] == shoot(studio, near, camera=camera)[0][y, x]).all()


def test_only_head_neck_and_hands_are_skin(studio):
    for seed in range(8):
        person = make_person(studio.assets, [9, seed])
        parts = {part.name: part for part in person.parts}
        skin = {name for name, part in parts.items() if part.material == parts["head"].material}
        assert skin == {"head", "hands", "raised hand"}
        neck_length = person.skull[:, 1].min() - parts["head"].positions[:, 1].min()
        assert neck_length * person.traits.eye_span < 0.16
    with pytest.raises(HeadPoseError, match="Nobody can wear 'crown'"):
        make_person(studio.assets, [0], wears=["crown"])


def test_face_packs_are_seeded_and_splits_share_nobody(training, tmp_path):
    for name, split in (("first", "train"), ("again", "train"), ("other", "test")):
        training("render", "faces", "--count", 20, "--split", split, "--out", tmp_path / name)
    first, again, other = (Pack(tmp_path / name) for name in ("first", "again", "other"))
    assert first.has_poses and len(first.labels.split("train")) == 20
    assert all(first.read(name) == again.read(name) for name in first.labels.words("file"))
    assert not set(first.labels.words("span_metres")) & set(other.labels.words("span_metres"))
    noses = Rotation.from_quat(first.labels.numbers(*QUATERNION)).apply(NOSE)
    facing = first.labels.numbers("facing")[:, 0]
    assert np.degrees(np.arccos(noses @ NOSE)) == pytest.approx(facing, abs=5)
    assert facing.min() < 45 and facing.max() > 135
    assert not first.labels.numbers("eyes_visible")[facing > 90].any()
    assert first.labels.numbers(*EYES)[:, 2] == pytest.approx(160 / 6.2, rel=0.08)


def test_renders_train_both_networks(training, tmp_path):
    faces, scenes = tmp_path / "faces.zip", tmp_path / "scenes.zip"
    training("render", "faces", "--count", 8, "--out", faces)
    training("render", "scenes", "--count", 3, "--out", scenes)
    assert Pack(scenes).is_scenes
    for preset in ("lwposr-fast", "detector"):
        run = ("--steps", 2, "--set", "recipe.batch_size=16", "--out", tmp_path / preset)
        training("train", "--preset", preset, "--data", faces, scenes, *run)
        assert (tmp_path / preset / "checkpoint.safetensors").exists()


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="clips are encoded by ffmpeg")
def test_a_clip_is_whole_or_absent(training, tmp_path):
    script, out = tmp_path / "script.yaml", tmp_path / "clip.mp4"
    text = "seconds: 0.2\npeople: [{seed: 1, wears: [%s], keys: [{time: 0, yaw: 180}]}]"
    script.write_text(text % "crown")
    assert "Nobody can wear" in training("render", "clip", script, "--out", out, status=1)
    assert list(tmp_path.iterdir()) == [script]
    script.write_text(text % "cap")
    training("render", "clip", script, "--out", out)
    frames = json.loads((tmp_path / "clip.json").read_text())["frames"]
    assert [frame["heads"][0]["facing"] for frame in frames] == [180] * 3
    assert cv2.VideoCapture(str(out)).get(cv2.CAP_PROP_FRAME_COUNT) == 3
    out.unlink()
    assert "clip.json exists" in training("render", "clip", script, "--out", out, status=1)
