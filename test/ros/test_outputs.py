import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import os
import threading

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.imaging.compressed import frame_from_compressed
from headpose_ros.imaging.encodings import frame_from_image
from headpose_ros.ros.outputs import pictures, publishers
from headpose_ros.ros.types import message_class
from test.support.paths import ROOT
from test.support.pictures import degrees_between, with_heads
from test.support.ros import image, xyz, xyzw

TWO, NOBODY = with_heads((450, 240, 100), (170, 200, 150, 20)), with_heads()
HASHES = {
    "tf2_msgs/TFMessage": "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
    "vision_msgs/Detection3DArray": (
        "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018"
    ),
    "hri_msgs/IdsList": "7e0812d1ac945c98fd3e393568d581ad0ab567f37b24eff633eab778c1bfe62d",
    "hri_msgs/NormalizedRegionOfInterest2D": (
        "2e50c93f1ca166ee77af9a5424dc951ae4e452b740162a7f83c082d917dcaff5"
    ),
}
needs_optional_messages = pytest.mark.skipif(
    not all(map(message_class, HASHES)), reason="tf2_msgs, vision_msgs or hri_msgs is not built"
)


@needs_optional_messages
@pytest.mark.skipif(os.environ.get("ROS_DISTRO") == "humble", reason="Humble has no type hashes")
@pytest.mark.parametrize("kind", HASHES)
def test_the_optional_types_are_upstreams(probe, kind):
    probe.camera("typed", kind)
    (info,) = probe.node.get_publishers_info_by_topic(f"{probe.namespace}/typed")
    assert info.topic_type_hash.value.hex() == HASHES[kind]


@needs_optional_messages
def test_every_output_tells_the_same_story(probe, tracker):
    kinds = {
        "head_pose": "geometry_msgs/PoseStamped",
        "head_pose/target": "std_msgs/String",
        "head_pose/faces": "vision_msgs/Detection3DArray",
        "head_pose/poses": "geometry_msgs/PoseArray",
        "head_pose/markers": "visualization_msgs/MarkerArray",
        "head_pose/image": "sensor_msgs/Image",
        "head_pose/image/compressed": "sensor_msgs/CompressedImage",
        "/tf": "tf2_msgs/TFMessage",
    }
    heard = [probe.listen(topic, kind) for topic, kind in kinds.items()]
    probe.start()
    probe.show(probe.camera(), image(TWO), lambda: all(heard))
    probe.spin(0.3)
    primary, target, faces, poses, markers, picture, jpeg, tf = (messages[-1] for messages in heard)

    assert primary.header == faces.header == poses.header == picture.header == jpeg.header
    assert primary.header.frame_id == "eye"
    assert primary.header.stamp.sec + primary.header.stamp.nanosec / 1e9 == pytest.approx(
        probe.seconds
    )
    near, _ = tracker.estimate(TWO)
    assert degrees_between(xyzw(primary.pose.orientation), near.orientation) < 3
    assert xyz(primary.pose.position) == pytest.approx(near.position, abs=0.02)
    attention, looked_at, eyes = faces.detections[0].results
    assert primary.pose == poses.poses[0] == attention.pose.pose and len(poses.poses) == 2
    assert attention.hypothesis.class_id == probe.heard["head_pose/attention"][-1].data == "front"
    assert looked_at.hypothesis.class_id == target.data == "camera"
    assert np.linalg.eigvalsh(attention.pose.covariance.reshape(6, 6)).min() > 0

    links = {link.child_frame_id: link for link in tf.transforms}
    face_id, prefix = faces.detections[0].id, probe.namespace[1:]
    assert face_id == f"{prefix}_h1" and "eye" not in links and len(links) == 5
    face, gaze, view = (
        links[f"face_{face_id}"],
        links[f"gaze_{face_id}"],
        links[f"{prefix}_head_pose_view"],
    )
    assert (face.header, view.header) == (primary.header,) * 2
    assert xyz(face.transform.translation) == xyz(primary.pose.position)
    assert face.transform.rotation == primary.pose.orientation
    # REP-155: the gaze frame's z is along the gaze, with x to the right and y down.
    gaze_axes, view_axes = (
        Rotation.from_quat(xyzw(t.transform.rotation)).as_matrix().T for t in (gaze, view)
    )
    turns = (eyes.pose.pose.orientation, primary.pose.orientation)
    looking, facing = (Rotation.from_quat(xyzw(turn)) for turn in turns)
    optical = (facing.inv() * looking).apply([[0, -1, 0], [0, 0, -1], [1, 0, 0]])
    assert gaze_axes == pytest.approx(optical)
    assert view_axes == pytest.approx(np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]]))

    by_name = {(marker.ns, marker.id): marker for marker in markers.markers}
    assert len(by_name) == len(markers.markers) >= 8
    assert by_name["nose", 1].pose == primary.pose
    assert all(min(xyz(marker.scale)) > 0 and marker.color.a > 0 for marker in markers.markers)
    assert 0.005 < (frame_from_image(picture).bgr != TWO).any(axis=2).mean() < 0.1
    assert cv2.absdiff(frame_from_compressed(jpeg).bgr, frame_from_image(picture).bgr).mean() < 3


def test_when_people_leave_the_pose_is_silent_and_their_markers_go(probe):
    poses, camera = probe.listen("head_pose", "geometry_msgs/PoseStamped"), probe.camera()
    markers = probe.listen("head_pose/markers", "visualization_msgs/MarkerArray")
    probe.start()
    probe.show(camera, image(TWO), lambda: poses and markers)
    probe.show(camera, image(NOBODY), lambda: not markers[-1].markers)
    count = len(poses)
    probe.spin(0.3, lambda: probe.publish(camera, image(NOBODY)))
    assert len(poses) == count and probe.heard["head_pose/attention"][-1].data == "none"
    added, deleted = (
        {(m.ns, m.id) for a in markers for m in a.markers if m.action == action}
        for action in (0, 2)
    )
    assert added == deleted


def test_nothing_is_drawn_for_nobody(probe, monkeypatch):
    monkeypatch.setattr(pictures, "annotated", None)
    probe.start()
    probe.show(probe.camera(), image(TWO), lambda: len(probe.heard["head_pose/attention"]) > 2)
    assert not [
        name
        for name, _ in probe.node.get_topic_names_and_types()
        if probe.namespace[1:] + "_h" in name
    ]


def test_no_pose_waits_for_a_picture(probe, monkeypatch):
    attention, go_on = probe.heard["head_pose/attention"], threading.Event()
    monkeypatch.setattr(pictures, "annotated", lambda bgr, *_: go_on.wait(30) and bgr)
    shown, camera = probe.listen("head_pose/image", "sensor_msgs/Image"), probe.camera()
    probe.start()
    probe.show(camera, image(TWO), lambda: len(attention) > 10)
    assert not shown
    go_on.set()
    probe.show(camera, image(TWO), lambda: shown)


def test_missing_message_packages_switch_their_outputs_off(probe, monkeypatch, capfd):
    monkeypatch.setattr(
        publishers, "message_class", lambda kind: None if kind in HASHES else message_class(kind)
    )
    probe.start(ros4hri=True)
    probe.show(probe.camera(), image(TWO), lambda: len(probe.heard["head_pose/attention"]) > 2)
    (line,) = (line for line in capfd.readouterr().err.splitlines() if "are off" in line)
    assert all(name in line for name in ("tf2_msgs", "vision_msgs", "hri_msgs"))


@needs_optional_messages
def test_rep_155(probe):
    face, camera = f"{probe.namespace[1:]}_h1", probe.camera()
    tracked = probe.listen("/humans/faces/tracked", "hri_msgs/IdsList")
    regions = probe.listen(f"/humans/faces/{face}/roi", "hri_msgs/NormalizedRegionOfInterest2D")
    crops = probe.listen(f"/humans/faces/{face}/cropped", "sensor_msgs/Image")
    probe.start(ros4hri=True)
    probe.show(camera, image(TWO), lambda: tracked and regions and crops)
    assert tracked[-1].ids == [face, face[:-1] + "2"]
    region, crop = regions[-1], frame_from_image(crops[-1]).bgr
    assert ((region.xmin + region.xmax) / 2, (region.ymin + region.ymax) / 2) == pytest.approx(
        (170 / 640, 200 / 480), abs=0.03
    )
    assert crop.shape == (128, 128, 3) and not crop[:, :5].any() and crop[:, 64].all()
    probe.show(
        camera, image(NOBODY), lambda: not probe.node.count_publishers(f"/humans/faces/{face}/roi")
    )
    assert tracked[-1].ids == []


@needs_optional_messages
def test_rep_155_lists_no_head_that_is_turned_away(probe):
    video = cv2.VideoCapture(str(ROOT / "test/clips/full-turn.mp4"))
    from_behind = [video.read()[1] for _ in range(53)][-1]
    tracked = probe.listen("/humans/faces/tracked", "hri_msgs/IdsList")
    probe.start(ros4hri=True)
    classes = probe.heard["head_pose/attention"]
    probe.show(probe.camera(), image(from_behind), lambda: len(tracked) > 2 and classes)
    assert classes[-1].data == "back" and not any(message.ids for message in tracked)


@needs_optional_messages
def test_two_cameras_share_no_frame(probe):
    tf = probe.listen("/tf", "tf2_msgs/TFMessage")
    cameras = []
    for side in ("left", "right"):
        probe.start(f"{probe.namespace}/{side}")
        cameras.append(probe.camera(f"{side}/image_raw"))

    def parents():
        return {(t.child_frame_id, t.header.frame_id) for message in tf for t in message.transforms}

    probe.until(
        lambda: len(parents()) >= 10, lambda: [probe.publish(c, image(TWO), "") for c in cameras]
    )
    assert (
        len(dict(parents())) == 10
        and len({parent for _, parent in parents() if "optical" in parent}) == 2
    )
