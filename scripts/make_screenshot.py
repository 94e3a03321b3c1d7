"""Redraw docs/report.png, the first screen of the demo's report. Needs Chromium and the `test` extra."""

import io
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import cutline as cl
from cutline import demo

TARGET = Path(__file__).parents[1] / "docs" / "report.png"
WIDTH = 1232


def first_screen(html: str) -> bytes:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 1200}, device_scale_factor=1.5)
        page.set_content(html)
        height = page.locator("nav").evaluate("nav => nav.offsetTop - 1")
        return page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


if __name__ == "__main__":
    picture = Image.open(io.BytesIO(first_screen(cl.evaluate(demo.DATA, **demo.SETTINGS).to_html())))
    picture.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        TARGET, optimize=True
    )
    print(f"Wrote {TARGET}")
