"""Test pictures, made from the public-domain portrait."""

import struct
from types import SimpleNamespace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.offline.video_writer import video_writer
from headpose_ros.sources.videos import Video
from test.support.paths import data
from training import portrait

FRONTAL = Rotation.from_quat([0.5, 0.5, -0.5, 0.5])


def degrees_between(first, second):
    return np.degrees((Rotation.from_quat(first).inv() * Rotation.from_quat(second)).magnitude())


def with_heads(*places, size=(640, 480)):
    """A gray wall with a head at each (x, y, height[, roll]), the later ones in front."""
    image = np.full((size[1], size[0], 3), 150, np.uint8)
    outline = np.zeros((512, 512), np.uint8)
    cv2.ellipse(outline, (225, 112), (78, 98), 0, 0, 360, 255, cv2.FILLED)
    for x, y, height, *roll in places:
        matrix = cv2.getRotationMatrix2D(
            portrait.FACE_CENTRE, sum(roll), height / portrait.FACE_SIZE
        )
        matrix[:, 2] += np.array([x, y]) - portrait.FACE_CENTRE
        blur = max(0.4 * portrait.FACE_SIZE / height, 0.3)
        head = cv2.warpAffine(cv2.GaussianBlur(portrait.load(), (0, 0), blur), matrix, size)
        cv2.copyTo(head, cv2.warpAffine(outline, matrix, size, flags=cv2.INTER_NEAREST), image)
    return image


def intrinsics(camera):
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1.0]])


def seen_through(camera, turn, photo=None, centre=portrait.FACE_CENTRE, focal=480.0):
    """A photo whose `centre` lies along `turn`'s z axis, through OpenCV's model of `camera`."""
    photo = portrait.load() if photo is None else photo
    source = np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1.0]])
    columns, rows = np.meshgrid(np.arange(0.0, camera.width), np.arange(0.0, camera.height))
    pixels, lens = np.dstack([columns, rows]).reshape(-1, 1, 2), np.array(camera.distortion)
    if camera.model == "equidistant":
        flat = cv2.fisheye.undistortPoints(pixels, intrinsics(camera), lens)
    elif camera.distortion:
        flat = _undistorted(pixels, intrinsics(camera), lens)
    else:
        flat = (pixels - (camera.cx, camera.cy)) / (camera.fx, camera.fy)
    rays = np.c_[flat.reshape(-1, 2), np.ones(len(flat))] @ turn.as_matrix() @ source.T
    where = (rays[:, :2] / rays[:, 2:].clip(1e-3)).clip(-1e4, 1e4).astype(np.float32)
    return cv2.remap(
        photo, where.reshape(*rows.shape, 2), None, cv2.INTER_LINEAR, borderValue=(150,) * 3
    )


def _undistorted(pixels, matrix, lens):
    until = (cv2.TERM_CRITERIA_COUNT, 40, 0)
    if hasattr(cv2, "undistortPointsIter"):
        return cv2.undistortPointsIter(pixels, matrix, lens, None, None, until)
    return cv2.undistortPoints(pixels, matrix, lens, criteria=until)


def write_clip(path, frames=20, rate=20.0, faces=1, size=(640, 480)):
    with video_writer(path, rate) as write:
        for index in range(frames):
            write(portrait.scene(*size, faces, index / 80))
    return path


def clip(name):
    return ((shot.stamp, shot.frame.bgr) for shot in Video(data(f"clips/{name}.mp4")).shots())


def image_fields(pixels, encoding, step=None, big_endian=False, height=None):
    """The fields of a sensor_msgs/Image, with padding after each row up to `step`."""
    rows = np.ascontiguousarray(
        pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"))
    )
    rows = rows.view(np.uint8).reshape(len(pixels), -1)
    padded = np.pad(
        rows, ((0, 0), (0, (step or rows.shape[1]) - rows.shape[1])), constant_values=255
    )
    return SimpleNamespace(
        height=height or len(pixels),
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=padded.shape[1],
        data=padded.tobytes(),
    )


def compressed_depth(depth):
    """The fields of a CompressedImage, as image_transport's compressedDepth makes them."""
    encoding, scale, offset = "16UC1", 0.0, 0.0
    if depth.dtype.kind == "f":
        encoding, scale = "32FC1", 100.0 * 101
        offset = 1 - scale / 10
        depth = np.nan_to_num(scale / depth + offset).astype(np.uint16)
    data = struct.pack("<iff", 0, scale, offset) + cv2.imencode(".png", depth)[1].tobytes()
    return SimpleNamespace(format=f"{encoding}; compressedDepth png", data=data)


def write_foreign_clip(path, frames=3, rate=20.0, size=(640, 480)):
    """By another program than ours."""
    codec = cv2.VideoWriter.fourcc(*("MJPG" if path.suffix == ".avi" else "mp4v"))
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, codec, rate, size)
    for index in range(frames):
        writer.write(portrait.scene(*size, phase=index / 80))
    writer.release()
    return path
