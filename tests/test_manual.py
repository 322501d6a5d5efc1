"""Every command and example of the manual, on synthetic clips that have the pages' names."""

import itertools
import json
import re
import shutil
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import manual
import puppet
import slrkit
from slrkit import demo
from slrkit.registry import installed
from slrkit.serve import server
from slrkit_plugins.lite.stream import LiteStream

TUTORIALS = "docs/plugins.md", "docs/library.md"
PUPPET_RECIPE = b"{features: {keypoints: {use: dots}}, streams: {path: {use: wrist_path}}}"


@pytest.fixture(scope="module")
def briefly(small_demo, tmp_path_factory):
    """Make the demo small and every training two epochs long, with a cache of their own."""
    cache = tmp_path_factory.mktemp("brief")

    def arrange(patch):
        slrkit.add_plugin(puppet.__file__)
        patch.setenv("SLRKIT_CACHE", str(cache))
        patch.setattr(demo, "folder", lambda: small_demo)
        for stream in (slrkit.Stream, LiteStream):
            patch.setattr(stream, "epochs_for", lambda self, num_clips: 2)

    return arrange


@pytest.fixture(scope="module")
def stage(small_demo, briefly, tmp_path_factory):
    """The data sets, clips and models that the pages speak of."""
    folder = tmp_path_factory.mktemp("stage")
    with pytest.MonkeyPatch.context() as patch:
        briefly(patch)
        patch.chdir(folder)
        stage_cartoons(small_demo / "videos")
        stage_puppets()
    installed.cache_clear()
    return folder


def stage_cartoons(videos):
    """For the bundled recipes, which need hands and a face: clips with OpenPose JSON."""

    def place(video, name):
        shutil.copytree(video.with_suffix(""), name)
        shutil.copy(video, f"{name}.mp4")

    for video in sorted(videos.glob("*-0[012].mp4")):
        gloss, _, signer = video.stem.rpartition("-")
        for data in ["new-signs"] if "face" in gloss else ["my-signs", "more-signs", "DATA"]:
            place(video, f"{data}/signer{signer}/{gloss}/1")
    for name in ("book", "clip", "new-clip", "dictionary/1"):
        place(videos / "hand-fist-03.mp4", name)
    slrkit.extract(["book.mp4"], extractor="openpose", out=".")
    slrkit.run("lite", data="my-signs", out="runs/mine", workers=1)


def stage_puppets():
    """For the pages on using a model, which must then track a signer in bare video."""
    for gloss, take in itertools.product(puppet.SIGNS, range(3)):
        puppet.write(Path(f"DATA_SET/{gloss}/{take}.mp4"), puppet.clip(gloss, phase=take))
    for name in ("a", "b", "talk", "more-clips/1"):
        puppet.write(Path(f"{name}.mp4"), puppet.clip("wave"))
    np.save("frames.npy", puppet.film(puppet.clip("wave")))
    Path("puppet.yaml").write_bytes(PUPPET_RECIPE)
    slrkit.extract(["b.mp4"], extractor="dots", out=".")
    shutil.copytree(slrkit.run("puppet.yaml", data="DATA_SET", out="MODEL", workers=1), "runs/lite")


@pytest.fixture
def programs(cli, pip, monkeypatch):
    """`slrkit serve` answers in the background on a free port, to which `curl` is sent."""
    urls = []

    class Background(server.Server):
        def __init__(self, *args, port, **options):
            super().__init__(*args, port=0, **options)
            urls.append(self.url)

        def run(self):
            (thread := threading.Thread(target=super().run)).start()
            servers.callback(thread.join)
            servers.callback(self.stop)

    def curl(*words):
        if not shutil.which("curl"):
            pytest.skip("needs curl")
        *options, url = words
        url = url.replace("http://127.0.0.1:8000/", urls[-1])
        assert url.startswith(urls[-1])
        return manual.output_of("curl", "--fail", "--noproxy", "*", *options, url)

    def tensorboard(*words):
        return manual.output_of(sys.executable, "-m", "tensorboard.main", *words, "--inspect")

    def command(*words):
        done = cli(*words)
        assert done.exit_code == 0, (words, done.stderr)
        return done.stdout

    monkeypatch.setattr(server, "Server", Background)
    with ExitStack() as servers:
        yield {"slrkit": command, "pip": pip, "curl": curl, "tensorboard": tensorboard}


@pytest.mark.parametrize(
    "page", [p for p in manual.PAGES if p not in TUTORIALS and manual.blocks(manual.read(p))]
)
def test_every_block_runs_or_says_what_it_needs(
    page, stage, briefly, programs, tmp_path, monkeypatch
):
    briefly(monkeypatch)
    monkeypatch.chdir(shutil.copytree(stage, tmp_path / "page"))
    if "--out runs/mine" in (text := manual.read(page)):
        shutil.rmtree("runs/mine")
    manual.follow(text, programs)


@pytest.mark.parametrize(
    "block",
    [
        "```sh\nmake all\n```",
        "```sh\n# Needs patience.\nmake all\n```",
        "```sh\nslrkit recipes nothing\n```",
        '```sh\npip2 install ".[serve]"\n```',
        "```sh\n# Needs data.\nslrkit check DATA --no-such-option\n```",
        "```bash\nslrkit recipes\n```",
        "```\nslrkit recipes\n```",
    ],
)
def test_a_block_that_is_faulty_or_neither_run_nor_marked_fails(block, programs):
    with pytest.raises(AssertionError):
        manual.follow(block, programs)


def top1(folder):
    return json.loads(Path(folder, "metrics.json").read_bytes())["splits"]["test"]["fused"]["top1"]


def test_the_plugin_tutorial_works_to_the_letter(programs):
    names = manual.follow(manual.read("docs/plugins.md"), programs)
    assert min(top1("runs/tips"), top1("runs/hand_path-demo")) >= 0.6
    assert names["run"].metrics["fusion"] == "surest"
    assert b"The width of the hidden layer." in Path("recipe.schema.json").read_bytes()


def test_the_library_page_works_to_the_letter(programs, capsys):
    names = manual.follow(manual.read("docs/library.md"), programs)
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", capsys.readouterr().out)]
    assert names["pixels"].shape[1:] == (64, 64, 3) and names["probs"].shape == (24, 6)
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("page", manual.PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", manual.read(page)):
        target = (manual.ROOT / page).parent / path if path else manual.ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", manual.read(target), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in anchors, (path, anchor)


def test_the_readme_links_to_every_page():
    pages = [page for page in manual.PAGES if page.startswith("docs/")]
    assert [page for page in pages if f"]({page})" not in manual.read("README.md")] == []
