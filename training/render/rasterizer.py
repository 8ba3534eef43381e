"""Draws one person through a pinhole, with OpenGL and no window."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros import HeadPoseError
from training.render import shaders
from training.render.assets import Assets
from training.render.people.body import EYE_POINT_AHEAD
from training.render.people.mesh import Part, directions, unit
from training.render.people.person import Person
from training.render.stage import GAZE_LIFT, MESH_AXES, Actor, Light, sight_to
from training.render.textures import texture_pixels

LARGEST_VIEW = 2048
_NEAR, _FAR = 0.05, 100.0
_KINDS = ("solid", "eye", "strands", "veil")
# An eye is hidden by whatever lies more than this many eye spans before it. Lids lie nearer.
_LID_DEPTH = 0.13
_STEEPEST_EYE_VIEW = np.radians(80)


@dataclass(frozen=True)
class View:
    """A pinhole at the camera's centre, turned by `rotation`. Its edges are at depth one."""

    rotation: Rotation
    left: float
    top: float
    # Pixels for each unit at depth one.
    focal: float
    width: int
    height: int

    def project(self, points: np.ndarray) -> np.ndarray:
        x, y, z = (points @ self.rotation.as_matrix()).T
        depth = np.maximum(z, 1e-6)
        return np.stack([x / depth - self.left, y / depth - self.top], axis=-1) * self.focal - 0.5

    def matrix(self) -> np.ndarray:
        """From the view's own frame to OpenGL's, such that rows are read from the top."""
        across, down = 2 * self.focal / self.width, 2 * self.focal / self.height
        return np.array(
            [
                [across, 0, -1 - across * self.left, 0],
                [0, down, -1 - down * self.top, 0],
                [0, 0, (_FAR + _NEAR) / (_FAR - _NEAR), -2 * _FAR * _NEAR / (_FAR - _NEAR)],
                [0, 0, 1, 0],
            ]
        )


class Layer(NamedTuple):
    # BGRA, with the colours already multiplied by alpha.
    pixels: np.ndarray
    # Whether at least one eye, open or shut, faces the lens with nothing before it.
    eyes_visible: bool


class Rasterizer:
    """Holds an OpenGL context: EGL's first device, which is a GPU where there is one."""

    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._gl, self._context = _open_gl()
        self.device = str(self._context.info["GL_RENDERER"])
        self._programs = {
            kind: self._context.program(
                vertex_shader=shaders.source(shaders.VERTEX, kind),
                fragment_shader=shaders.source(shaders.FRAGMENT, kind),
            )
            for kind in _KINDS
        }
        self._textures: dict[str, Any] = {}
        self._target: Any = None
        self._person: Person | None = None
        self._meshes: list[tuple[Part, Any]] = []

    def draw(self, actor: Actor, light: Light, view: View) -> Layer:
        with self._context:
            self._load(actor.person)
            self._begin(view)
            uniforms = _pose_uniforms(actor, view) | _light_uniforms(actor, light)
            for program in self._programs.values():
                _set(program, uniforms)
            for part, mesh in self._meshes:
                placement = actor.hand if part.name.startswith("raised") else np.eye(4)
                if placement is not None:
                    self._draw_part(part, mesh, placement)
            self._target.depth_mask = True
            size = (view.width, view.height)
            pixels = np.frombuffer(self._target.read(size, components=4), np.uint8)
            visible = any(self._sees_eye(actor, view, side) for side in (0.5, -0.5))
            self._context.gc()
        return Layer(pixels.reshape(view.height, view.width, 4), visible)

    def _load(self, person: Person) -> None:
        if person is self._person:
            return
        self._person, self._meshes = person, []
        # What can be seen through comes after what lies behind it.
        for part in sorted(person.parts, key=lambda part: _KINDS.index(part.material.kind)):
            if len(part.triangles):
                corners = self._context.buffer(part.corners.tobytes())
                mesh = self._context.vertex_array(
                    self._programs[part.material.kind],
                    [(corners, shaders.CORNER_FORMAT, *shaders.CORNER_FIELDS)],
                    self._context.buffer(part.triangles.tobytes()),
                )
                self._meshes.append((part, mesh))

    def _begin(self, view: View) -> None:
        size = (view.width, view.height)
        if self._target is None or self._target.size != size:
            self._target = self._context.simple_framebuffer(size)
        self._target.use()
        self._target.clear()
        self._context.enable(self._gl.DEPTH_TEST | self._gl.BLEND)
        self._context.blend_func = self._gl.ONE, self._gl.ONE_MINUS_SRC_ALPHA

    def _draw_part(self, part: Part, mesh: Any, placement: np.ndarray) -> None:
        material = part.material
        if material.texture not in self._textures:
            pixels = texture_pixels(self._assets, material.texture)
            texture = self._context.texture(pixels.shape[1::-1], 4, pixels.tobytes())
            texture.build_mipmaps()
            texture.filter = self._gl.LINEAR_MIPMAP_NEAREST, self._gl.LINEAR
            self._textures[material.texture] = texture
        self._textures[material.texture].use()
        names = ("gloss", "opacity", "infrared", "infrared_pattern")
        _set(mesh.program, {name: getattr(material, name) for name in names})
        _set(mesh.program, {"placement": placement})
        self._target.depth_mask = material.kind != "veil"
        mesh.render()

    def _sees_eye(self, actor: Actor, view: View, side: float) -> bool:
        radius = actor.person.eye_radius
        ahead = (actor.turn * MESH_AXES).apply([0, 0, 1])
        if ahead @ -unit(actor.position) < np.cos(_STEEPEST_EYE_VIEW):
            return False
        spots = directions(np.array([-25, -12, 0, 12, 25]), np.array(-5)) * radius
        points = actor.placed(spots + np.array([side, 0, -EYE_POINT_AHEAD * radius]))
        depths = points @ view.rotation.apply([0, 0, 1])
        clear = 0
        for (x, y), depth in zip(view.project(points).round().astype(int).tolist(), depths):
            if 0 <= x < view.width and 0 <= y < view.height:
                stored = self._target.read((x, y, 1, 1), attachment=-1, dtype="f4")
                share = float(np.frombuffer(stored, np.float32)[0])
                nearest = _NEAR * _FAR / (_FAR - share * (_FAR - _NEAR))
                clear += nearest > depth - _LID_DEPTH * actor.person.traits.eye_span
        return clear > len(spots) / 2


def _open_gl() -> tuple[Any, Any]:
    try:
        import moderngl
    except ImportError:
        raise HeadPoseError("Rendering needs moderngl. Run: pip install moderngl") from None
    settings: dict[str, Any] = {"backend": "egl"}
    try:
        context = moderngl.create_context(require=330, standalone=True, **settings)
    except Exception as error:  # glcontext raises nothing narrower.
        raise HeadPoseError(
            f"OpenGL did not start ({error}). Run: apt install libegl-dev libgl-dev libgl1-mesa-dri"
        ) from None
    context.gc_mode = "context_gc"
    return moderngl, context


def _set(program: Any, uniforms: dict[str, Any]) -> None:
    for name, value in uniforms.items():
        # The compiler drops the uniforms that a kind of material has no use for.
        if (uniform := program.get(name, None)) is not None:
            uniform.write(np.asarray(value, np.float32).tobytes(order="F"))


def _pose_uniforms(actor: Actor, view: View) -> dict[str, Any]:
    person = actor.person
    span, axes = person.traits.eye_span, (actor.turn * MESH_AXES).as_matrix()
    to_view = view.rotation.as_matrix().T
    model = np.eye(4)
    model[:3, :3], model[:3, 3] = to_view @ axes * span, to_view @ actor.position
    trunk_axes = (actor.trunk_turn * MESH_AXES).as_matrix()
    left, up, ahead = actor.gaze @ axes
    azimuth, elevation = np.degrees([np.arctan2(left, ahead), np.arcsin(np.clip(up, -1, 1))])
    drawn_gaze = directions(azimuth, elevation + GAZE_LIFT)
    # Both eyes meet at the lens's distance, so that each of them can look into it.
    focus = drawn_gaze * np.linalg.norm(actor.position) / span
    # Lids follow the gaze, and `eyes_open` is a share of what that leaves.
    resting = np.interp(elevation, [-45, 0, 30], [0.42, 0.02, -0.25])
    return {
        "projection": view.matrix() @ model,
        "lens": -actor.position @ axes / span,
        "neck": person.neck,
        "trunk_turn": Rotation.from_matrix(axes.T @ trunk_axes).as_rotvec(),
        "closure": 1 - (1 - resting) * actor.eyes_open,
        "left_gaze": unit(focus - [0.5, 0, 0]),
        "right_gaze": unit(focus + np.array([0.5, 0, 0])),
        "eye_centre": [0.5, 0, -EYE_POINT_AHEAD * person.eye_radius],
        "eye_radius": person.eye_radius,
        "iris": person.iris,
    }


def _light_uniforms(actor: Actor, light: Light) -> dict[str, Any]:
    axes = (actor.turn * MESH_AXES).as_matrix()
    key = sight_to(actor.position).apply(light.key) if light.infrared else light.key
    return {
        "up": np.array([0, -1, 0]) @ axes,
        "key": key @ axes,
        "key_colour": light.key_colour,
        "fill": light.fill @ axes,
        "fill_colour": light.fill_colour,
        "ambient": light.ambient,
        "is_infrared": light.infrared,
        "pupil_size": light.pupil_size,
        "pupil_glow": light.pupil_glow,
    }
