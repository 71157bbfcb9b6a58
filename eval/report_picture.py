"""Take the README's picture of the report, docs/report.png. It needs Chromium on PATH."""

import io
import shutil
from dataclasses import replace
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright
from tasks import corpus

from tagger import Tagger, evaluate

PICTURE = Path(__file__).parents[1] / "docs" / "report.png"
WIDTH = 1200


def main() -> None:
    report = evaluate(Tagger.load(), corpus("en_ewt", "test"), names=("en", ""))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 900}, device_scale_factor=1.5)
        page.set_content(replace(report, notes=[]).to_html())
        bottom = page.evaluate("document.querySelector('section').getBoundingClientRect().bottom")
        shot = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + 11})
        browser.close()
    Image.open(io.BytesIO(shot)).convert("RGB").quantize(256).save(PICTURE, optimize=True)
    print(f"{PICTURE.name}: {PICTURE.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
