"""Builds the message packages that the rclpy wheels lack, into the running venv.

The tests check their type hashes, which proves that the types are upstream's.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy

from headpose_ros.messages.definitions import VISION_MSGS

PACKAGES = {
    "tf2_msgs": {"TFMessage": "geometry_msgs/TransformStamped[] transforms"},
    "vision_msgs": VISION_MSGS,
    "hri_msgs": {
        "Gaze": "std_msgs/Header header\nstring sender\nstring receiver",
        "IdsList": "std_msgs/Header header\nstring[] ids",
        "NormalizedRegionOfInterest2D": "std_msgs/Header header\n"
        + "\n".join(f"float32 {name}" for name in ("xmin", "ymin", "xmax", "ymax", "c")),
    },
}
CMAKE = """cmake_minimum_required(VERSION 3.14)
project({name})
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
rosidl_generate_interfaces({name} {files} DEPENDENCIES geometry_msgs std_msgs)
ament_package()
"""
MANIFEST = """<package format="3"><name>{name}</name><version>0.0.0</version>
<description>For tests</description><license>Apache-2.0</license>
<maintainer email="maintainers@headpose-ros.invalid">headpose_ros maintainers</maintainer>
<member_of_group>rosidl_interface_packages</member_of_group>
<export><build_type>ament_cmake</build_type></export></package>
"""


def mend_include_paths():
    """The wheels' CMake files name folders of the machine that built them."""
    for path in Path(sys.prefix).glob("share/*/cmake/*.cmake"):
        text = path.read_text()
        mended = re.sub(r'/[^;"\s]*/numpy/_?core/include', numpy.get_include(), text)
        mended = re.sub(
            r'(?<=[;"])/[^;"\s]*/include/python3\.\d+', sysconfig.get_path("include"), mended
        )
        if mended != text:
            path.unlink()  # It may be a hard link into an installer's cache.
            path.write_text(mended)


def build(name, messages, folder):
    (folder / "msg").mkdir()
    for message, fields in messages.items():
        (folder / "msg" / f"{message}.msg").write_text(fields + "\n")
    files = " ".join(f"msg/{message}.msg" for message in messages)
    (folder / "CMakeLists.txt").write_text(CMAKE.format(name=name, files=files))
    (folder / "package.xml").write_text(MANIFEST.format(name=name))
    environment = os.environ | {"AMENT_PREFIX_PATH": sys.prefix, "CMAKE_PREFIX_PATH": sys.prefix}
    options = [f"-DCMAKE_INSTALL_PREFIX={sys.prefix}", f"-DPython3_EXECUTABLE={sys.executable}"]
    for command in (
        ["cmake", "-S", ".", "-B", "build", "-DBUILD_TESTING=OFF", *options],
        ["cmake", "--build", "build", "--target", "install", "--parallel", "2"],
    ):
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stdout[-2000:] + done.stderr[-4000:])


def is_missing(name):
    """One that an earlier checkout built here may lack a message."""
    built = Path(sys.prefix, "share", name, "msg")
    if built.exists():
        return not all((built / f"{message}.msg").exists() for message in PACKAGES[name])
    return importlib.util.find_spec(name) is None


def main():
    missing = list(filter(is_missing, PACKAGES))
    if missing and not all(map(shutil.which, ("cmake", "make", "c++"))):
        print(f"With no cmake, make and C++ compiler, the tests of {', '.join(missing)} will skip.")
        return
    if missing:
        mend_include_paths()
    for name in missing:
        print(f"Building {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            build(name, PACKAGES[name], Path(folder))


if __name__ == "__main__":
    main()
