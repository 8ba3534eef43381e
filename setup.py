"""One ament_python package that pip also installs. Humble's setuptools reads no [project] table."""

from glob import glob
from pathlib import Path

from setuptools import find_packages, setup

NAME = "headpose_ros"
REQUIREMENTS = Path(__file__).resolve().with_name("requirements.txt").read_text()
ROS = [
    "ros-jazzy-rclpy[fastrtps]",
    *(f"ros-jazzy-{name}-msgs" for name in ("sensor", "geometry", "visualization", "diagnostic")),
    "ros-jazzy-std-srvs",
]
CLUSTER = ["distributed"]
TRAIN = [
    "matplotlib",
    "moderngl>=5.8",
    "onnx",
    "safetensors",
    "scikit-image",
    "scipy",
    "torch>=2.11",
]
# Builds the message packages that the wheels lack.
MESSAGE_TOOLS = [
    *(
        f"ros-jazzy-ament-cmake{part}"
        for part in ("", "-ros", "-include-directories", "-gmock", "-gtest", "-pytest")
    ),
    *(f"ros-jazzy-rosidl-{name}-generators" for name in ("default", "core")),
    "ros-jazzy-ament-package",
    "ros-jazzy-python-cmake-module",
    "colcon-common-extensions",
    "empy<4",
]

setup(
    name=NAME,
    version="0.1.0",
    description="Where people's heads are and where they face, from any camera",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=[*find_packages(include=[NAME, f"{NAME}.*"]), f"{NAME}.trained_models"],
    package_dir={f"{NAME}.trained_models": "trained_models"},
    package_data={
        "": ["py.typed", "*.jinja", "*.css", "*.js", "*.mp4", "static/*"],
        f"{NAME}.trained_models": ["*.onnx", "MODEL_CARD.md"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
        (f"share/{NAME}/config", glob("config/*")),
        (f"share/{NAME}/meshes", glob("meshes/*")),
        # colcon's --symlink-install passes over a dotted package, unless a file of it is here.
        (f"share/{NAME}", ["trained_models/MODEL_CARD.md"]),
    ],
    install_requires=[line for line in REQUIREMENTS.splitlines() if not line.startswith("#")],
    extras_require={
        "ros": ROS,
        "cluster": CLUSTER,
        "train": TRAIN,
        "timm": [*TRAIN, "timm"],
        "dev": [
            *MESSAGE_TOOLS,
            *CLUSTER,
            "import-linter",
            "mypy==2.5.*",
            "pytest",
            "pytest-xdist",
            "ruff==0.17.*",
            "selenium",
            "types-psutil",
            "types-PyYAML",
        ],
    },
    entry_points={"console_scripts": [f"headpose = {NAME}.__main__:main"]},
    zip_safe=False,
)
