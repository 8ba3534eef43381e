from click.testing import CliRunner

from benchmarks.analyze import main
from test.support.pictures import write_clip


def test_the_benchmark_runs(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", 20, size=(320, 240))
    result = CliRunner().invoke(main, ["--clip", str(clip), "--turns", "1"], catch_exceptions=False)
    assert result.output.startswith("20 frames") and "the CPU of transcoding" in result.output
