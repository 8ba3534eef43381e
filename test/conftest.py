import os
import shutil

import cv2
import pytest

from headpose_ros import HeadTracker

# No ROS process of a test may be heard beyond this machine, or by another test worker.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
os.environ["ROS_DOMAIN_ID"] = str(40 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 20)
# Humble always checks the types of message fields; later releases only when asked.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
cv2.setNumThreads(1)


@pytest.fixture
def tracker():
    return HeadTracker(backend="cpu")


@pytest.fixture(autouse=True)
def private_engine_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADPOSE_CACHE", str(tmp_path / "engines"))


@pytest.fixture
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.add_argument("--headless")
    # The browser's own services get no name resolved.
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver
