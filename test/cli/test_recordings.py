"""Recordings as people have them."""

import json
import os
import struct
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from rosbags import rosbag2
from rosbags.typesys import get_types_from_msg

from headpose_ros import Camera, Head, HeadPoseError
from headpose_ros.cli.main import main
from headpose_ros.drawing.annotation import annotated
from headpose_ros.offline.bag_writer import Types
from headpose_ros.sources.bags.video_topics import DEFINITIONS
from headpose_ros.sources.videos import Video, codec_of
from test.support.bags import FOCAL, write_bag
from test.support.paths import data
from test.support.pictures import degrees_between, with_heads

FACE = with_heads((130, 110, 100, 15), size=(320, 240))


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def analyze(*arguments):
    """Gives the rows, and what was printed."""
    words = ["analyze", *map(str, arguments), "--jsonl", "out.jsonl", "--overwrite"]
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()], result.output


def write(
    name, pictures, codec="libx264", rate=10, pixel_aspect=1, sound_seconds=0, layout=None, step=1
):
    with av.open(name, "w", format=layout) as container:
        stream = container.add_stream(codec, Fraction(rate).limit_denominator())
        encoder = codec_of(stream)
        encoder.height, encoder.width = pictures[0].shape[:2]
        encoder.sample_aspect_ratio = Fraction(pixel_aspect)
        encoder.pix_fmt = {"mjpeg": "yuvj420p", "ffv1": "yuv444p"}.get(codec, "yuv420p")
        sound = container.add_stream("pcm_s16le", 8000, layout="mono") if sound_seconds else None
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format="bgr24")
            frame.pts = step * number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        for second in range(sound_seconds):
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), layout="mono")
            silence.sample_rate, silence.pts = 8000, 8000 * second
            container.mux(sound.encode(silence))
    return name


def test_sound_that_runs_on_is_no_cut():
    rows, said = analyze(write("a.mkv", [FACE] * 5, sound_seconds=4))
    assert len(rows) == 5 and not said


def test_pixels_that_are_not_square(tracker):
    squeezed = cv2.resize(FACE, (224, 240), interpolation=cv2.INTER_AREA)
    name, (expected,) = (
        write("a.mp4", [squeezed], pixel_aspect=Fraction(10, 7)),
        tracker.estimate(FACE),
    )
    # A calibration of the stored picture already allows for their shape.
    focal = Camera.from_fov(320, 240).fx
    Path("lens.yaml").write_text(
        f"{{width: 224, height: 240, k: [{0.7 * focal}, 0, 111.5, 0, {focal}, 119.5, 0, 0, 1]}}"
    )
    for options in ([], ["--calibration", "lens.yaml"]):
        ((head,),) = (row["heads"] for row in analyze(name, *options)[0])
        assert degrees_between(head["orientation"], expected.orientation) < 2.5
        assert head["position"] == pytest.approx(expected.position, abs=0.02)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), lambda stored: stored[:, ::-1]),
        ((-1, 0, 0, -1), lambda stored: np.rot90(stored, 2)),
        ((0, -1, 1, 0), np.rot90),
        ((0, 1, 1, 0), lambda stored: stored.transpose(1, 0, 2)),
    ],
)
def test_a_display_matrix_is_applied_as_a_player_does(matrix, shown):
    path = Path(write("a.mp4", [FACE]))
    stored, content = next(Video(path).shots()).frame.bgr, bytearray(path.read_bytes())
    a, b, c, d = (number << 16 for number in matrix)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(content)
    frame = next(Video(path).shots()).frame
    assert np.array_equal(frame.bgr, shown(stored))
    assert (
        cv2.absdiff(frame.shrunk(1).pixels, cv2.cvtColor(frame.bgr, cv2.COLOR_BGR2GRAY)).mean() < 2
    )


def test_a_folder_of_everything(tmp_path):
    os.makedirs("trip/day")
    os.mkdir("elsewhere")
    write("trip/dashcam.ts", [FACE] * 8)
    write("trip/oak.h265", [FACE] * 8, "libx265", layout="hevc")
    write("trip/day/cam.mjpeg", [FACE] * 8, "mjpeg")
    os.rename(write("a.mp4", [FACE] * 8), b"elsewhere/caf\xe9.mp4")
    os.symlink("../elsewhere", "trip/linked")
    os.symlink("..", "trip/day/again")
    Path("trip/notes.txt").touch()
    for _ in range(2):
        rows, said = analyze("trip", "--video", "trip/out.mp4", "--bag", "trip/poses")
        assert len(rows) == 32 and len({row["source"] for row in rows}) == 4
        assert all(len(row["heads"]) == 1 for row in rows) and "notes.txt" in said
    assert "trip/out-1" in said


def test_an_unreadable_folder_is_named(monkeypatch):
    os.makedirs("trip/locked")
    write("trip/a.mp4", [FACE])
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    result = CliRunner().invoke(main, ["analyze", "trip"])
    assert result.exit_code == 1 and "trip/locked: Permission denied" in result.output
    assert "1 person" in result.output


def test_a_playlist_opens_nothing_else():
    write("a.ts", [FACE] * 8)
    Path("list.m3u8").write_text(
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n#EXT-X-ENDLIST\n"
    )
    with pytest.raises(HeadPoseError, match="not a video"):
        next(Video(Path("list.m3u8")).shots())


@pytest.mark.parametrize("stated_rate", [1 / 3, 30])
def test_frames_far_apart_keep_their_true_times_and_their_person(stated_rate):
    pictures = [with_heads((130 + 12 * (n % 3), 110, 100), size=(320, 240)) for n in range(20)]
    name = write("a.mkv", pictures, rate=stated_rate, step=round(3 * stated_rate))
    output = CliRunner().invoke(main, ["analyze", name]).output
    assert output.startswith("a.mkv: 20 frames, 60.0 s, 1 person")
    analyze(name, "--events", "events.csv")
    assert "a.mkv,1,present,,0.000000,57.000000" in Path("events.csv").read_text()


@pytest.mark.parametrize(
    ("codec", "name", "pixel_aspect"),
    [("libx264", "a.mp4", 1), ("libx264", "a.mp4", 2), ("mjpeg", "a.avi", 1), ("ffv1", "a.mkv", 1)],
)
def test_the_annotated_video_keeps_its_colours(codec, name, pixel_aspect):
    picture = FACE.copy()
    picture[:, 260:] = 30, 200, 60
    stored = cv2.resize(picture, (320 // pixel_aspect, 240), interpolation=cv2.INTER_AREA)
    write(name, [stored] * 3, codec, pixel_aspect=pixel_aspect)
    rows, _ = analyze(name, "--video", "out.mp4")
    heads = [Head.from_dict(head) for head in rows[-1]["heads"]]
    expected = annotated(picture, heads, Camera.from_fov(320, 240))
    *_, last = Video(Path("out.mp4")).shots()
    error = cv2.absdiff(cv2.blur(last.frame.bgr, (5, 5)), cv2.blur(expected, (5, 5)))
    drawn = cv2.absdiff(expected, picture).any(axis=2)
    assert error[:, 280:].mean() < 3 and drawn.sum() > 1000 and error[drawn].mean() < 12


def test_numbered_photos_are_tracked_when_given_a_rate():
    os.mkdir("frames")
    for number in range(12):
        cv2.imwrite(f"frames/{number}.png", with_heads((200 + 9 * number, 240, 140)))
    rows, _ = analyze("frames", "--rate", 20, "--csv", "frames/heads.csv")
    lefts = [row["heads"][0]["box"][0] for row in rows]
    assert [row["stamp"] for row in rows] == pytest.approx(np.arange(12) / 20)
    assert {row["heads"][0]["id"] for row in rows} == {1} and lefts == sorted(lefts)


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize("kind", ["sensor_msgs/msg/CompressedImage", *DEFINITIONS])
def test_video_topics(kind, codec):
    pictures = [with_heads((100 + 10 * number, 110, 100), size=(320, 240)) for number in range(10)]
    with av.open(write("a.ts", pictures, codec)) as container:
        packets = [packet for packet in container.demux() if packet.size]
    types, first = Types(), min(packet.pts for packet in packets)
    for name, fields in DEFINITIONS.items():
        types.store.register(get_types_from_msg(fields, name))
    with rosbag2.Writer("run", version=8, storage_plugin=rosbag2.StoragePlugin.MCAP) as bag:
        connection = bag.add_connection("/cam/video", kind, typestore=types.store)
        for number, packet in enumerate(packets):
            message = types.new(kind)
            message.data, message.format = np.frombuffer(bytes(packet), np.uint8), codec
            message.encoding = codec
            stamp = message.timestamp if "foxglove" in kind else message.header.stamp
            stamp.sec, stamp.nanosec = 100, round((packet.pts - first) * packet.time_base * 10**9)
            bag.write(connection, number, types.store.serialize_cdr(message, kind))
    rows, _ = analyze("run")
    assert [row["stamp"] for row in rows] == pytest.approx(100 + np.arange(10) / 10)
    middles = [np.mean(row["heads"][0]["box"][::2]) for row in rows]
    assert middles == pytest.approx(100 + 10 * np.arange(10), abs=4)


def test_camera_info_is_found_by_its_frame(tmp_path):
    bag = write_bag(tmp_path / "run", topics=("/elsewhere/image",), frames=1)
    ((head,),) = (row["heads"] for row in analyze(bag)[0])
    assert head["position"][2] == pytest.approx(FOCAL * 0.063 / (43 * 96 / 122), rel=0.12)


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("files/trimmed.mp4", None),
        ("files/long_sound.mkv", None),
        ("files/face.heic", 1),
        ("bags/ros1_profile.mcap", 3),
        *((f"bags/h264_{kind}", 10) for kind in ("compressed", "ffmpeg", "foxglove")),
    ],
)
def test_real_files_hold_one_person(name, frames):
    rows, said = analyze(data(f"field/{name}"))
    assert not said and len(rows) == (frames or len(rows))
    assert {head["id"] for row in rows for head in row["heads"]} == {1}


def test_a_real_pal_video_and_a_realsense_bag():
    (pal, _), (square, _) = (
        analyze(data(f"field/files/{name}.mp4")) for name in ("pal_16x9", "square")
    )
    head, expected = pal[-1]["heads"][0], square[-1]["heads"][0]
    assert degrees_between(head["orientation"], expected["orientation"]) < 2
    assert head["position"] == pytest.approx(expected["position"], abs=0.015)
    bag = data("field/bags/rs_viewer_d455.bag")
    for options in ([], ["--calibration", data("field/bags/same_lens.json")]):
        assert analyze(bag, *options)[0][0]["heads"][0]["position"][2] == pytest.approx(
            0.3, abs=0.02
        )
