import re
import runpy

from test.support.paths import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("trained_models/*.md")]


def test_the_parameter_page_is_current():
    page = runpy.run_path(str(ROOT / "scripts/parameter_page.py"))["page"]
    assert (ROOT / "docs/parameters.md").read_text() == page()


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    ]
    assert len(links) > 10 and not [
        link for page, link in links if not (page.parent / link).exists()
    ]


def test_the_python_page_runs(tmp_path, monkeypatch):
    import cv2

    from training import portrait

    monkeypatch.chdir(tmp_path)
    cv2.imwrite("photo.jpg", portrait.scene(640, 480))
    names = {}
    for block in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL
    ):
        exec(block, names)
    assert [head.attention for head in names["heads"]] == ["front"]
