"""Remakes docs/images/report.png: the top of the report on the simulator's default world."""

from pathlib import Path

from decision_audit import audit
from decision_audit.report import render_audit
from decision_audit.simulate import simulate
from tests.support.browser import DESKTOP, running_browser

PICTURE = Path(__file__).parents[1] / "docs/images/report.png"


def main() -> None:
    world = simulate()
    result = audit(world.request(), world.observational, world.experimental).result
    with running_browser() as browser:
        page = browser.new_page(viewport=DESKTOP, device_scale_factor=1.25)
        page.set_content(render_audit(result))
        last = page.locator("figure", has_text="The candidates").first.bounding_box()
        top = {"x": 0, "y": 0, "width": DESKTOP["width"], "height": last["y"] + last["height"] - 1}
        page.screenshot(path=PICTURE, clip=top, full_page=True)
    print(f"{PICTURE.name}: {PICTURE.stat().st_size // 1_000} kB")


if __name__ == "__main__":
    main()
