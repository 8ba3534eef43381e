"""The programs of docs/events.md, run as they stand."""

import itertools
import re
import time
from types import SimpleNamespace

import cv2

from test.support.paths import ROOT
from test.support.pictures import with_heads
from test.tracking.filmed import filmed

GREETER, ALARM = re.findall(r"```python\n(.*?)```", (ROOT / "docs/events.md").read_text(), re.S)


def test_each_is_under_twenty_lines():
    assert max(len(GREETER.splitlines()), len(ALARM.splitlines())) < 20


def test_the_greeter_greets_each_visitor_once(monkeypatch, capsys):
    visitor, nobody = filmed("glances")[1][0][0], with_heads(size=(320, 240))
    images = iter([visitor] * 25 + [nobody] * 15 + [visitor] * 15 + [None])
    webcam, ticks = SimpleNamespace(read=lambda: (True, next(images))), itertools.count()
    with monkeypatch.context() as patch:
        patch.setattr(cv2, "VideoCapture", lambda _: webcam)
        patch.setattr(time, "monotonic", lambda: next(ticks) / 10)
        exec(GREETER, {})
    assert capsys.readouterr().out == "Hello, visitor 1!\nHello, visitor 2!\n"
