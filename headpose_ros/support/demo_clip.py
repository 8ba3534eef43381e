"""The built-in clip: two rendered people who turn, glance, nod and close their eyes."""

from pathlib import Path

DEMO_CLIP = Path(__file__).resolve().with_name("demo.mp4")
# Around the first person's head, in pixels; and frames that start and end with it in one pose.
NODDING_BOX, NODDING_FRAMES = (10, 90, 330, 330), (86, 146)
