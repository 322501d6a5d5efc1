import json
import os
import subprocess
import sys

import numpy as np
import pytest

import slrkit
from slrkit.digests import code_digest

pytestmark = pytest.mark.usefixtures("own_registry")

PROBE = """
import os
import numpy as np
import slrkit

def mark():
    return {mark}

class Probe(slrkit.Extractor):
    makes = slrkit.Frames
    side: int = 2
    "The picture's side."

    def extract(self, source, features):
        pictures = np.full((1, self.side, self.side, 3), mark(), np.uint8)
        return slrkit.Frames.collect(pictures, fps=os.getpid(), lossless=True)
"""
HOOK = """
@slrkit.hookimpl
def slrkit_register(register):
    register.extractor("{name}", Probe)
"""


def plugin_file(path, *, mark=7, name="probe"):
    path.write_text(PROBE.format(mark=mark) + HOOK.format(name=name))
    return path


def install(folder, monkeypatch, **modules):
    (info := folder / "odd-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: odd\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[slrkit]\n" + "".join(f"{m} = {m}\n" for m in modules))
    for name, code in modules.items():
        (folder / f"{name}.py").write_text(code)
    monkeypatch.syspath_prepend(folder)


def test_a_file_runs_in_workers_and_an_edit_is_not_served_from_the_cache(small_demo, tmp_path):
    video = next(small_demo.glob("videos/*.mp4"))
    for mark in (7, 8):
        slrkit.add_plugin(plugin_file(tmp_path / "json.py", mark=mark))
        made = slrkit.extract_features([video], {"p": {"use": "probe"}})[str(video)]["p"]
        assert made.read().max() == mark and made.fps != os.getpid()
    assert sys.modules["json"] is json


def test_a_class_typed_into_a_session_runs_in_workers(small_demo):
    video = str(next(small_demo.glob("videos/*.mp4")))
    use = f"slrkit.extract_features([{video!r}], dict(p=dict(use='probe', side=3)))[{video!r}]['p']"
    code = PROBE.format(mark=7) + "slrkit.add_component('probe', Probe)\n"
    code += f"made = {use}; print(made.shape[1], made.read().max(), made.fps != os.getpid())\n"
    code += f"def mark(): return 8\nprint({use}.read().max())\n"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert done.stdout.split() == ["3", "7", "True", "8"], done.stderr


def test_a_notebook_class_is_keyed_by_what_it_uses_and_by_nothing_else():
    cells = """
import numpy as np, slrkit
WEIGHTS, UNUSED = np.array([1, 2]), 1
class Helper:
    def __call__(self, scale=2):
        return [WEIGHTS * scale for _ in {"a", "b"}]
class Mine(slrkit.Fusion):
    def fuse(self, probs):
        return Helper()()
"""

    def key(code):
        exec(code, notebook := {"__name__": "notebook"})
        before = code_digest(notebook["Mine"])
        notebook["Mine"]().model_dump()
        assert code_digest(notebook["Mine"]) == before
        return before

    assert key(cells) == key("\n\n" + cells.replace("]), 1", "]), 5"))
    edits = ("[1, 2]", "[1, 3]"), ("scale=2", "scale=3"), ("* scale", "+ scale"), ("()()", "()(1)")
    assert len({key(cells), *(key(cells.replace(*edit)) for edit in edits)}) == 5


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (None, "no such plug-in file"),
        ("def f(:\n", "line 1"),
        ("\nimport no_such_library\n", "No module named 'no_such_library' (mine.py, line 2)"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("def slrkit_register(register): ...", "marked with @slrkit.hookimpl"),
        (PROBE.format(mark=1) + HOOK.format(name="tvl1"), "slrkit_plugins.tvl1 has that name"),
    ],
)
def test_a_faulty_file_gets_one_message(code, expected, tmp_path, cli):
    if code:
        (tmp_path / "mine.py").write_text(code)
    done = cli("plugins", "--plugin", tmp_path / "mine.py")
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert expected in done.stderr
    assert slrkit.create("extractor", "tvl1").makes is slrkit.Flow


def test_only_a_component_class_can_be_added():
    with pytest.raises(slrkit.InputError, match="not a subclass"):
        slrkit.add_component("x", np.ndarray)


def test_faulty_installed_plugins_are_reported_and_a_run_goes_on(
    toy_recipe, small_demo, tmp_path, monkeypatch, cli
):
    eager = """
import slrkit
class Buggy:
    def recognises(path): return 1 / 0
@slrkit.hookimpl
def slrkit_register(register):
    register.reader("late", "odd_exit:Reader", rank=-2)
    register.reader("buggy", Buggy, rank=-1)
    register.extractor("late", "odd_exit:Extractor", rank=-1)
    register.fusion("mean", int)
"""
    install(tmp_path, monkeypatch, odd_exit="raise SystemExit('no GPU')", odd_eager=eager)
    done = cli("run", toy_recipe, "--data", small_demo, "--out", tmp_path / "run")
    assert done.exit_code == 0
    for report in (
        "The plug-in odd_exit failed to load: SystemExit: no GPU",
        "The fusion 'mean' of odd_eager is ignored",
        "the reader 'late' of odd_eager can't be imported",
        "the reader 'buggy' of odd_eager: ZeroDivisionError",
        "the extractor 'late' of odd_eager can't be imported",
    ):
        assert report in done.stderr
