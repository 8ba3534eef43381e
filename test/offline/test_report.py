"""The report, in a real browser."""

MARKUP = "=<img src=x><script>document.title='run'</script>"
OVERFLOWING = """
return [document.documentElement, ...document.querySelectorAll('.wide')]
    .filter(box => box.scrollWidth > box.clientWidth).map(box => box.innerText)
"""


def test_it_fits_a_phone_and_names_stay_text(study, head, browser, tmp_path):
    # More people than get a chart.
    frames = (
        (n / 10, [head(1, MARKUP if n < 60 else "h2"), head(2, "h1"), head(3 + n // 3)])
        for n in range(135)
    )
    rows = list(study(frames, source=MARKUP + "_long" * 20))
    assert rows[0]["source"].startswith("'=") and f"'{MARKUP}" in {row["target"] for row in rows}
    for width in (1200, 390):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get((tmp_path / "report.html").as_uri())
        assert browser.execute_script("return innerWidth") == width
        assert browser.execute_script(OVERFLOWING) == []
    assert browser.title == "Head pose report"
    assert not browser.find_elements("css selector", "img, script")
    assert MARKUP in browser.find_element("tag name", "table").text
    assert len(browser.find_elements("css selector", "article svg")) == 40
    text = browser.execute_script("return document.body.innerText")
    assert "Who looked at whom" in text and "Seen for less time" in text and "1.2.3" in text
