"""Open the pages in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tagger import Tagger, cross_validate, evaluate

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SCRIPT = "</title></style><script>document.title='run'</script>"
IMAGE = '"><img src="missing.png">'


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
def test_pages_stand_alone_fit_the_screen_and_keep_text_as_text(train, gold, tmp_path):
    odd = [[(SCRIPT, IMAGE), ("người " * 9, "NOUN|" + "Long=Feature|" * 9), ("x" * 300, IMAGE)]]
    model = Tagger.train([*train, [("y", IMAGE)]])
    many_tags = [[(word, tag + word[-1]) for word, tag in sentence] for sentence in train]
    results = {
        "report": evaluate(
            model, odd * 9 + gold, against=Tagger.train([*train[:9], *odd]), names=(SCRIPT, IMAGE)
        ),
        "raw": evaluate(model, gold, raw=True),
        "folds": cross_validate(many_tags, 2, curve=True),
        "explanation": model.explain(["The", SCRIPT, IMAGE, "y", "barks"]),
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM,
            args=["--disable-gpu", "--disable-quic", "--disable-background-networking"],
        )
        page = browser.new_page()
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        for name, result in results.items():
            path = tmp_path / f"{name}.html"
            path.write_text(result.to_html(), encoding="utf-8")
            requests.clear()
            page.goto(path.as_uri())
            assert (requests, complaints) == ([path.as_uri()], [])
            assert page.locator("script, img").count() == 0
            text = page.inner_text("body")
            if name in ("report", "explanation"):
                assert SCRIPT in text
                assert IMAGE in text
            if name != "explanation":
                assert page.inner_text(".value") == f"{result.accuracy:.2%}"
            assert page.locator("svg").first.is_visible()
            for width in 1280, 360:
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width, name
        browser.close()
