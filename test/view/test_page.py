"""The page, in a real browser."""

import pytest

pytest.importorskip("selenium")

import cv2
from selenium.webdriver.support.wait import WebDriverWait

from headpose_ros.settings.parameter_file import read_parameter_file
from test.support.demo import AT_CAMERA, demo_frame

MARKUP = "<img src=x>"


def test_people_events_and_teaching(view, browser, tmp_path):
    def until(name, text):
        WebDriverWait(browser, 60, 0.1).until(lambda _: text in element(name).text)

    def element(name):
        return browser.find_element("id", name)

    photo, zones = tmp_path / f"{MARKUP}.png", tmp_path / "zones.yaml"
    cv2.imwrite(str(photo), demo_frame(AT_CAMERA))
    browser.get(view(photo, "--save", zones))
    until("state", "engaged")
    until("people", "h2")
    until("events", "h1 glance camera")
    brightness = "return arguments[0].getContext('2d').getImageData(320, 20, 1, 1).data[1]"
    WebDriverWait(browser, 60).until(
        lambda _: browser.execute_script(brightness, element("picture")) > 50
    )
    assert not browser.get_log("browser")

    element("name").send_keys(f"{MARKUP}\n")
    until("lesson", f"'{MARKUP}' cannot name a target")
    assert MARKUP in element("source").text and not browser.find_elements("tag name", "img")

    element("name").clear()
    element("name").send_keys("kiosk\n")
    until("yaml", "shape: direction")
    until("people", "kiosk")
    assert read_parameter_file(zones)["targets.kiosk.angles"] == pytest.approx([14, 4], abs=8)
