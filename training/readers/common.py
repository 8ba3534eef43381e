"""What the readers of data sets share."""

from __future__ import annotations

import zlib

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros import Camera, Head
from training.angles import angles_from_turns
from training.packs.labels import ANGLES, BOX, EYES
from training.packs.pack import Photo
from training.runtime import BOX_SPANS, BOX_WIDTH_SPANS, IDENTITY, Framing, aim

# A stored face has this many box sides around it, and at most this many pixels a box side.
CONTEXT, LARGEST_BOX = 2.2, 160
# In eye spans: a whole head's height, and how far a face box's middle lies under the head's.
HEAD_SPANS, FACE_BELOW = 3.9, 0.4
# A face that fills its crop gets this share more on each side.
PADDING = 0.2


def split_by_name(name: str, one_in: int = 5) -> str:
    """The same names are held out on every machine."""
    return "val" if zlib.crc32(name.encode()) % one_in == 0 else "train"


def box_around(centre: np.ndarray, span: float) -> np.ndarray:
    half = np.array([BOX_WIDTH_SPANS, BOX_SPANS]) * span / 2
    return np.r_[centre - half, centre + half]


def face_box_in(
    head_box: np.ndarray, spans: float = HEAD_SPANS, below: float = FACE_BELOW
) -> np.ndarray:
    """Roughly where the face box of a boxed head is, from any side."""
    x0, y0, x1, y1 = head_box
    span = (y1 - y0) / spans
    return box_around(np.array([(x0 + x1) / 2, (y0 + y1) / 2 + below * span]), span)


def box_of(eyes: np.ndarray, turn: np.ndarray) -> np.ndarray:
    return box_around(
        eyes[:2] + eyes[2] * Framing().centre_offset(turn[:2, 1], turn[:2, 2]), eyes[2]
    )


def eyes_of(head: Head, camera: Camera, eye_span: float) -> np.ndarray:
    """The eye point and span in pixels."""
    across = np.cross(head.position, [0.0, 1.0, 0.0])
    beside = head.position + across / np.linalg.norm(across) * eye_span
    point = np.array(camera.project(*head.position))
    return np.r_[point, np.linalg.norm(np.array(camera.project(*beside)) - point)]


def face_photo(
    name: str, image: np.ndarray, box: np.ndarray, eyes: np.ndarray | None, row: dict
) -> Photo:
    """One face cut out of its photo, with its labels moved along."""
    centre, side = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]).max()
    size = np.array(image.shape[1::-1])
    start = np.clip(centre - side * CONTEXT / 2, 0, size - 2).astype(int)
    end = np.clip(centre + side * CONTEXT / 2, start + 2, size).astype(int)
    stored = np.maximum((end - start) * min(1.0, LARGEST_BOX / side), 1).round().astype(int)
    scale = stored / (end - start)
    cut = cv2.resize(
        image[start[1] : end[1], start[0] : end[0]], stored.tolist(), interpolation=cv2.INTER_AREA
    )
    corners = (box.reshape(2, 2) - start + 0.5) * scale - 0.5
    labels = dict(zip(BOX, corners.ravel().tolist()))
    if eyes is not None:
        point = (eyes[:2] - start + 0.5) * scale - 0.5
        labels |= dict(zip(EYES, [*point.tolist(), float(eyes[2] * scale.mean())]))
    return name, encoded(cut), [labels | row]


def padded_face(name: str, image: np.ndarray, eye_span: float, row: dict) -> Photo:
    """A scene from a crop that one face fills. `eye_span` is a share of the crop's height."""
    border = round(PADDING * len(image))
    padded = cv2.copyMakeBorder(image, border, border, border, border, cv2.BORDER_REPLICATE)
    box = box_around(np.array(padded.shape[1::-1]) / 2, eye_span * len(image))
    return name, encoded(padded), [dict(zip(BOX, box.tolist())) | row]


def scene_rows(boxes: list[dict], split: str) -> list[dict]:
    """A photo with nobody in it still needs a row."""
    return [box | {"split": split} for box in boxes or [dict.fromkeys(BOX, "")]]


def against_sight(turn: np.ndarray, position: np.ndarray) -> dict:
    """The angle columns for a head's turn in the optical frame."""
    sight = Rotation.from_quat(aim(tuple(position), 1.0, IDENTITY).rotation).as_matrix()
    return dict(zip(ANGLES, angles_from_turns(sight.T @ turn).tolist()))


def encoded(image: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()
