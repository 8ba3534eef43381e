"""Prints docs/parameters.md from the declarations: `python scripts/parameter_page.py`."""

import json

from headpose_ros.settings.declarations import declarations
from headpose_ros.settings.parameters import AttentionSettings, NodeSettings, TrackerSettings

INTRODUCTION = """<!-- Made by scripts/parameter_page.py from the declarations. -->
# Parameters

Each parameter is a launch argument, as in `min_face_size:=0.04`. Or put them in a file, and give it
as `params_file:=` to the launch file or as `--params` to `headpose analyze`. Arguments override the
file.

```yaml
/**:
  ros__parameters:
    min_face_size: 0.04
    smoothing: 0.0
```

A bad value or an unknown name stops the start with one line that names it, so keep other nodes'
parameters under their own names, not under `/**`. Those marked live change with `ros2 param set`,
which gives the reason if it refuses. [Targets](attention.md) are parameters too, and live.

The launch file also takes `namespace`, `rviz` and `use_sim_time`. For two cameras, include it
twice, each with its own `namespace` and arguments. The second does not inherit the first one's,
except for `use_sim_time` and those typed on the command line.
"""
OF_ATTENTION = declarations(AttentionSettings)
SECTIONS = {
    "## The node": declarations(NodeSettings),
    "## The tracker\n\nThese are also `HeadTracker`'s keyword arguments.": {
        name: declared
        for name, declared in declarations(TrackerSettings).items()
        if name not in OF_ATTENTION
    },
    "## Attention over time\n\nThese are also keyword arguments of `AttentionMonitor`, and of "
    "`HeadTracker`.": OF_ATTENTION,
}


def page() -> str:
    lines = [INTRODUCTION]
    for heading, section in SECTIONS.items():
        lines += [heading, "", "| name | default | allowed | live | meaning |", "|---" * 5 + "|"]
        for name, declared in section.items():
            allowed = ", ".join(map(str, declared.choices or ()))
            if declared.limits:
                allowed = "{:g} to {:g}".format(*declared.limits)
            live = "yes" if declared.live else ""
            cells = f"`{name}`", f"`{json.dumps(declared.default)}`", allowed, live
            lines.append(f"| {' | '.join(cells)} | {declared.description} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
