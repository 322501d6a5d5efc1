"""The page in a real browser, with a video file for its camera."""

import shutil
from contextlib import ExitStack

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import puppet
import slrkit
from puppet import FPS, film
from videos import encode

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Its camera shows the puppet waving, over and over."""
    frames = film(puppet.rest(0.4) + puppet.clip("wave"))
    camera = encode(tmp_path_factory.mktemp("camera") / "a.y4m", frames, codec="rawvideo", fps=FPS)
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def visit(browser, serve):
    """Open a new server's page. No script may fail, and no request may go elsewhere."""
    faults = []
    with ExitStack() as pages:

        def open_page(*model, width=1200, **settings):
            url = serve(*model, **settings)
            page = pages.enter_context(browser.new_page(viewport={"width": width, "height": 720}))
            page.on("pageerror", faults.append)
            page.on("console", lambda line: "Security" in line.text and faults.append(line.text))
            page.on("request", lambda request: url in request.url or faults.append(request.url))
            page.goto(url)
            expect(page.locator("#model-name")).to_contain_text("signs")
            return page

        yield open_page
    assert not faults


def test_by_keyboard_the_camera_shows_the_gloss_that_predict_gives(visit, model, puppet_data):
    page = visit()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    # Mirrored frames would give "cross".
    expect(page.locator("#gloss")).to_have_text(model.predict(puppet_data / "wave/0.mp4").gloss)
    assert page.evaluate("getComputedStyle(preview).scale") == "-1 1"
    inked = page.evaluate(
        "([x, y]) => skeleton.getContext('2d')"
        ".getImageData(x * skeleton.width, y * skeleton.height, 1, 1).data[3]",
        list(puppet.points(puppet.DOWN)[:2].mean(0) / np.array([160, 120])),
    )
    assert inked > 0
    page.keyboard.press("Enter")
    assert page.evaluate("preview.srcObject") is None


def test_a_dropped_video_is_named_as_text_on_a_narrow_screen(visit, edited, puppet_data):
    markup = "<img src=x onerror=alert(1)>" + "w" * 60
    page = visit(
        slrkit.load(edited(glosses=["cross", markup, "wave"], caveat="Made up.")), width=320
    )
    drop = """([name, bytes]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    page.evaluate(drop, ["a.mp4", list((puppet_data / "tap/0.mp4").read_bytes())])
    expect(page.locator("#gloss")).to_have_text(markup)
    expect(page.get_by_text("Made up.")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.evaluate(drop, [f"{markup}.mp4", list(b"<html></html>")])
    expect(page.get_by_role("alert")).to_contain_text(f"{markup}.mp4: ")
    assert page.locator("img").count() == 1


def test_a_recorded_clip_trains(visit, train, model, puppet_data, tmp_path):
    page = visit(record=tmp_path)
    page.get_by_role("radio", name="Camera").press("ArrowLeft")
    page.get_by_label("Gloss", exact=True).fill("olá")
    page.get_by_label("Length").select_option("2")
    page.get_by_label("Gloss", exact=True).press("Enter")
    expect(page.get_by_role("button", name="Keep")).to_be_focused()
    assert not list(tmp_path.rglob("*.mp4"))
    page.keyboard.press("Enter")
    expect(page.locator("#record-status")).to_have_text("Saved clip 1 of “olá”.")

    [recorded] = tmp_path.rglob("*.mp4")
    assert model.predict(recorded).gloss == "wave"
    with (tmp_path / "labels.csv").open("a", encoding="utf-8") as table:
        for other in [*puppet_data.glob("tap/*"), *puppet_data.glob("cross/*")]:
            table.write(f"{other},{other.parent.name},\n")
    trained = slrkit.load(train({"path": {"use": "wrist_path"}}, data=tmp_path))
    assert trained.predict(puppet_data / "wave/0.mp4").gloss == "olá"
