"""Small packs made of the portrait."""

import cv2
import numpy as np

from test.support.pictures import with_heads
from training.packs.labels import BOX
from training.packs.pack import write_pack


def _encoded(image):
    return cv2.imencode(".jpg", image)[1].tobytes()


def face_pack(path, count=24):
    """The portrait at many rolls. Its class is the side that its crown leans to."""

    def photos():
        for number, roll in enumerate(np.linspace(-35, 35, count)):
            x, y = 64 + 16 * np.array([-np.sin(np.radians(roll)), -np.cos(np.radians(roll))]) * 0.6
            row = dict(zip(BOX, (37.0, 28.0, 91.0, 100.0))) | {
                "eye_x": x,
                "eye_y": y,
                "eye_span": 25.0,
            }
            row |= {
                "yaw": 0.0,
                "pitch": 0.0,
                "roll": 3 - roll,
                "coarse": "left" if roll > 0 else "right",
            }
            row["split"] = "val" if number % 6 == 2 else "train"
            yield f"{number}.jpg", _encoded(with_heads((64, 64, 72, roll), size=(128, 128))), [row]

    write_pack(path, photos())
    return path


def scene_pack(path):
    def photos():
        for number in range(6):
            x, y, height = 90 + 25 * number, 120, 50 + 10 * number
            box = dict(
                zip(BOX, (x - 0.38 * height, y - height / 2, x + 0.38 * height, y + height / 2))
            )
            split = {"split": "val" if number < 2 else "train"}
            yield (
                f"{number}.jpg",
                _encoded(with_heads((x, y, height), size=(320, 240))),
                [box | split],
            )
        yield "empty.jpg", _encoded(with_heads()), [dict.fromkeys(BOX, "")]

    write_pack(path, photos())
    return path
