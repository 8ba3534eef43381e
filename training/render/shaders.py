"""The GLSL programs. Lighting is worked out in the head's own frame, as in mesh.py."""

CORNER_FORMAT = "3f 3f 2f 3f 1f 3f 1f"
CORNER_FIELDS = ("position", "normal", "uv", "colour", "shade", "lid", "trunk")

VERTEX = """
in vec3 position, normal, colour, lid;
in vec2 uv;
in float shade, trunk;
uniform mat4 projection, placement;
uniform vec3 neck, trunk_turn;
uniform float closure;
out vec3 at, facing, tint;
out vec2 texel;
out float exposure;

vec3 turned(vec3 v, vec4 q) { return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v); }

void main() {
    // The head stays put and the trunk turns under it, so the head's pose is exact.
    float angle = length(trunk_turn) + 1e-6, half_turn = 0.5 * angle * trunk;
    vec4 turn = vec4(trunk_turn / angle * sin(half_turn), cos(half_turn));
    at = neck + turned((placement * vec4(position + closure * lid, 1.0)).xyz - neck, turn);
    facing = turned(mat3(placement) * normal, turn);
    tint = colour;
    texel = vec2(uv.x, 1.0 - uv.y);
    exposure = shade;
    gl_Position = projection * vec4(at, 1.0);
}
"""

FRAGMENT = """
in vec3 at, facing, tint;
in vec2 texel;
in float exposure;
uniform sampler2D pattern;
uniform vec3 lens, up, key, key_colour, fill, fill_colour, ambient;
uniform float gloss, opacity, is_infrared, infrared, infrared_pattern;
uniform vec3 left_gaze, right_gaze, eye_centre, iris;
uniform float eye_radius, pupil_size, pupil_glow, closure;
out vec4 pixel;

void main() {
    vec3 view = normalize(lens - at), n = normalize(facing);
    n = faceforward(n, -view, n);
    float shine = max(dot(n, normalize(key + view)), 0.0), shade = exposure;
    vec4 surface = texture(pattern, texel) * vec4(tint, opacity);
    vec3 glow = vec3(0.0);
#ifdef EYE
    vec3 from_centre = at - vec3(sign(at.x) * eye_centre.x, eye_centre.yz);
    // The mesh's eyeballs are larger than real ones, so they turn about a point further forward.
    vec3 ray = normalize(from_centre - vec3(0.0, 0.0, 0.2 * eye_radius));
    float off_axis = length(ray - (at.x > 0.0 ? left_gaze : right_gaze)) / 0.52;
    vec3 ring = mix(iris, vec3(0.3 + 0.4 * iris.g), is_infrared);
    ring *= 1.0 - 0.55 * smoothstep(0.7, 1.0, off_axis);
    float pupil = smoothstep(pupil_size + 0.06, pupil_size - 0.06, off_axis);
    vec3 white = mix(vec3(0.8, 0.83, 0.88), vec3(0.68), is_infrared);
    surface.rgb *= mix(mix(ring, vec3(0.02), pupil), white, smoothstep(0.94, 1.08, off_axis));
    float under_lid = from_centre.y / eye_radius + 0.8 * closure;
    shade *= 1.0 - 0.65 * smoothstep(-0.1, 0.45, under_lid);
    glow += pupil * pupil_glow + smoothstep(0.99, 0.997, shine) * (0.5 + is_infrared) * key_colour;
#else
#ifdef STRANDS
    if (surface.a < 0.3) discard;
    surface.a = min(1.0, surface.a * 1.5);
#endif
    float gray = dot(surface.rgb, vec3(0.1, 0.4, 0.5));
    surface.rgb = mix(surface.rgb, vec3(mix(infrared, gray, infrared_pattern)), is_infrared);
    shine *= shine; shine *= shine; shine *= shine; shine *= shine; shine *= shine;
#ifdef VEIL
    shine *= shine; shine *= shine; shine *= shine;
#endif
    glow += 0.5 * gloss * shine * shade * key_colour;
#endif
    vec3 light = ambient * (0.65 + 0.35 * dot(n, up))
        + key_colour * max(dot(n, key), 0.0) + fill_colour * max(dot(n, fill), 0.0);
    // Light adds up linearly, and the square root is near enough to a camera's gamma.
    float alpha = min(surface.a, 1.0);
    pixel = vec4(surface.rgb * sqrt(light * shade) * alpha + glow, alpha);
}
"""


def source(stage: str, kind: str) -> str:
    """One stage's text, for a kind of Material."""
    return f"#version 330\n#define {kind.upper()}\n{stage}"
