"""An Arm machine in a folder, for qemu-user: Debian's arm64 Python, and what JetPack 6 would get.

`python -m test.support.arm` makes it. It needs apt, and changes nothing outside the venv.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from packaging.requirements import Requirement

from test.support.paths import ROOT

FOLDER = Path(sys.prefix, "arm")
QEMU = shutil.which("qemu-aarch64-static") or shutil.which("qemu-aarch64")
_PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
_FOR_ARM = ["--only-binary=:all:"]
_FOR_ARM += [f"--platform=manylinux{tag}_aarch64" for tag in ("2014", "_2_27", "_2_28")]
# What `headpose analyze photo.jpg` needs beside ONNX Runtime. JetPack 6 has NumPy 1.
_LIBRARIES = [
    "click",
    "jinja2",
    "numpy<2",
    "opencv-python-headless",
    "pillow",
    "psutil",
    "pyyaml",
    "tqdm",
]
# An AGX Orin in its 30 W mode.
CORES, ONLINE = 12, 8


def arm_requirement():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    runtimes = [Requirement(line) for line in lines if line.startswith("onnxruntime")]
    (wanted,) = (r for r in runtimes if r.marker.evaluate({"platform_machine": "aarch64"}))
    return f"onnxruntime{wanted.specifier}"


def _unpack_python(root, scratch):
    for name in ("lists/partial", "archives/partial"):
        (scratch / name).mkdir(parents=True)
    (scratch / "status").touch()
    options = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "APT::Sandbox::User": "root",
        "Debug::NoLocking": "1",
        "Dir::State": scratch,
        "Dir::State::status": scratch / "status",
        "Dir::Cache": scratch,
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())]
    subprocess.run([*apt, "update"], check=True)
    wanted = ["--download-only", "--no-install-recommends", "python3", "libstdc++6"]
    subprocess.run([*apt, "install", *wanted], check=True)
    for package in scratch.glob("archives/*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")


def _runtime_on_jetpack_6(scratch):
    """The version that pip picks there, on Python 3.10."""
    where = ["--no-deps", "--python-version=3.10", "--dest", scratch]
    subprocess.run([*_PIP, "download", *_FOR_ARM, *where, arm_requirement()], check=True)
    (wheel,) = scratch.glob("onnxruntime-*.whl")
    return wheel.name.split("-")[1]


def _take_cores_offline(root):
    """qemu looks for each path in `root` first. A Jetson's offline cores keep their cpufreq."""
    last = CORES - 1
    files = {"possible": f"0-{last}", "present": f"0-{last}", "kernel_max": "255"}
    files |= {"online": f"0-{ONLINE - 1}", "offline": f"{ONLINE}-{last}"}
    for core in range(CORES):
        files[f"cpu{core}/cpufreq/cpuinfo_max_freq"] = "2201600"
        files[f"cpu{core}/cpufreq/cpuinfo_min_freq"] = "115200"
    for core in range(ONLINE):
        first = core // 4 * 4
        files[f"cpu{core}/topology/physical_package_id"] = str(core // 4)
        files[f"cpu{core}/topology/core_id"] = str(core % 4)
        files[f"cpu{core}/topology/core_siblings_list"] = f"{first}-{first + 3}"
        files[f"cpu{core}/topology/thread_siblings_list"] = str(core)
    for name, text in files.items():
        path = root / "sys/devices/system/cpu" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    entry = (
        "processor\t: {}\nFeatures\t: fp asimd fphp asimdhp asimddp\nCPU implementer\t: 0x41\n"
        "CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd42\nCPU revision\t: 1\n\n"
    )
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc/cpuinfo").write_text("".join(map(entry.format, range(ONLINE))))


def install(root, target, *requirements):
    version = (root / "usr/bin/python3").resolve().name.removeprefix("python")
    where = [
        f"--python-version={version}",
        "--no-compile",
        "--no-warn-conflicts",
        "--target",
        target,
    ]
    subprocess.run([*_PIP, "install", *_FOR_ARM, *where, *requirements], check=True)


def python(*arguments, first=()):
    """Runs Arm's Python. `first` are folders to import from before the others."""
    paths = os.pathsep.join(map(str, [*first, FOLDER / "site", ROOT]))
    command = [QEMU, "-cpu", "neoverse-n1", "-L", FOLDER, FOLDER / "usr/bin/python3", *arguments]
    environment = {"PYTHONPATH": paths, "PYTHONHOME": str(FOLDER / "usr"), "OMP_NUM_THREADS": "1"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


def is_ready():
    record = FOLDER / "requirement"
    return bool(QEMU) and record.exists() and record.read_text() == arm_requirement()


def main():
    if is_ready():
        return
    if not (QEMU and shutil.which("apt-get")):
        print("With no apt and qemu-user-static, the Arm test will skip.")
        return
    print("Fetching an Arm Python", flush=True)
    shutil.rmtree(FOLDER, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        _unpack_python(FOLDER, Path(scratch))
        runtime = _runtime_on_jetpack_6(Path(scratch))
    install(FOLDER, FOLDER / "site", f"onnxruntime=={runtime}", *_LIBRARIES)
    _take_cores_offline(FOLDER)
    (FOLDER / "requirement").write_text(arm_requirement())


if __name__ == "__main__":
    main()
