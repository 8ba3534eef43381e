"""tf in bags."""

import json
import random

import numpy as np
import pytest
from click.testing import CliRunner
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation, Slerp

from headpose_ros.cli.main import main
from headpose_ros.offline.bag_writer import Types
from headpose_ros.sources.bags.recorded_tf import ROS1_DEFINITION, TF_MESSAGE, RecordedTf, tf_topics
from test.support.bags import START
from test.support.pictures import degrees_between, with_heads

TICK = 50_000_000
# The robot is around the camera, when the camera is 5 m along the map's y.
PARAMETERS = (
    "/**: {ros__parameters: {target_hold: 0, frozen_seconds: 0, targets: {robot: "
    "{shape: sphere, frame: map, position: [0, 5, 0], radius: 0.2}}}}"
)


def link(types, parent, child, time, shift=(0.0, 0.0, 0.0), turn=(0.0, 0.0, 0.0, 1.0)):
    stamped, message = types.new("geometry_msgs/TransformStamped"), types.new(TF_MESSAGE)
    stamped.header.frame_id, stamped.child_frame_id = parent, child
    stamped.header.stamp.sec, stamped.header.stamp.nanosec = divmod(time, 10**9)
    t, q = stamped.transform.translation, stamped.transform.rotation
    (t.x, t.y, t.z), (q.x, q.y, q.z, q.w) = shift, turn
    message.transforms = [stamped]
    return message


def write_drive(path, places):
    """map -> odom at 1 Hz, and odometry with each frame unless its place is None."""
    types = Types()
    if path.suffix == ".bag":
        types.store, bag = get_typestore(Stores.ROS1_NOETIC), rosbag1.Writer(path)
        types.store.register(get_types_from_msg(ROS1_DEFINITION, TF_MESSAGE))
        serialize = types.store.serialize_ros1
    else:
        bag, serialize = rosbag2.Writer(path, version=8), types.store.serialize_cdr
    image = types.new("sensor_msgs/Image")
    image.height, image.width, image.step, image.encoding = 240, 320, 960, "bgr8"
    image.data, image.header.frame_id = with_heads((160, 120, 90), size=(320, 240)).ravel(), "eye"
    connections = {}

    def write(topic, time, message):
        kind = message.__msgtype__
        if topic not in connections:
            connections[topic] = bag.add_connection(topic, kind, typestore=types.store)
        bag.write(connections[topic], time, serialize(message, kind))

    with bag:
        for number, y in enumerate(places):
            time = START + number * TICK
            if number % 20 == 0:
                write("/tf", time, link(types, "/map", "odom", time - 10**9, (0.0, 1.0, 0.0)))
                write("/tf", time + 1, link(types, "/map", "odom", time, (0.0, 1.0, 0.0)))
            if y is not None:
                write("/tf", time + 2, link(types, "odom", "base", time, (0.0, y - 1, 0.0)))
            image.header.stamp.sec, image.header.stamp.nanosec = divmod(time, 10**9)
            write("/image", time + 1000, image)
            if number == 2:
                write("/tf_static", time + 2000, link(types, "base", "eye", 0))
    return path


@pytest.mark.parametrize("name", ["run", "run.bag"])
def test_targets_in_the_map_are_judged_as_in_the_node(tmp_path, name):
    bag = write_drive(tmp_path / name, [5.0] * 10 + [9.0] * 5 + [5.0] * 10 + [None] * 10)
    (tmp_path / "params.yaml").write_text(PARAMETERS)
    words = ["analyze", bag, "--params", tmp_path / "params.yaml", "--jsonl", tmp_path / "a.jsonl"]
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    rows = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    targets = [row["heads"][0]["target"] for row in rows]
    assert targets[:25] == ["robot"] * 10 + ["camera"] * 5 + ["robot"] * 10
    assert targets[29:] == ["camera"] * 6
    assert result.exit_code == 0 and "odom -> base has stopped" in result.output


@pytest.mark.parametrize("seed", range(10))
def test_a_link_is_interpolated_as_tf2_does(seed):
    chance, types, tf = random.Random(seed), Types(), RecordedTf()
    times = [START + number * TICK for number in range(8)]
    shifts = np.random.default_rng(seed).normal(size=(8, 3))
    turns = Rotation.random(8, random_state=seed)
    for index in chance.sample(range(8), 8):
        turn = chance.choice([-1, 1]) * turns[index].as_quat()
        tf.add(link(types, "base", "pan", times[index], shifts[index], turn), static=False)
    tf.add(link(types, "base", "pan", START + 1, turn=(0.0, 0.0, 0.0, 0.0)), static=False)
    offset = chance.randrange(7 * TICK)
    pose = tf.tree.poses(["pan"], "base", START + offset, pytest.fail)["pan"]
    expected = [np.interp(offset / TICK, range(8), axis) for axis in shifts.T]
    assert pose.translation == pytest.approx(expected)
    assert degrees_between(pose.rotation, Slerp(range(8), turns)(offset / TICK).as_quat()) < 1e-4


def test_old_transforms_are_dropped_and_a_recording_may_start_again():
    types, tf, doubts = Types(), RecordedTf(), []
    for second in (*range(30), 3, 4):
        shift = (float(second), 0.0, 0.0)
        tf.add(link(types, "odom", "base", START + second * 10**9, shift), static=False)
        if second == 29:
            assert not tf.tree.poses(["base"], "odom", START + 15 * 10**9, doubts.append)
    pose = tf.tree.poses(["base"], "odom", START + 35 * 10**8, pytest.fail)["base"]
    assert pose.translation[0] == pytest.approx(3.5) and "not known" in doubts[0]
    assert not tf.tree.poses(["base"], "odom", START + 20 * 10**9, doubts.append)


def test_another_robots_tf_is_left_out():
    topics = [(name, TF_MESSAGE) for name in ("/tf", "/r1/tf", "/r1/tf_static", "/r10/tf", "/r/tf")]
    assert tf_topics(topics, "/r1/cam/image") == ["/tf", "/r1/tf", "/r1/tf_static"]
