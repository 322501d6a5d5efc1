import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

import slrkit
from data_samples import put_video


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        ("raise ImportError('libGL.so.1: cannot open shared object file')", "libGL.so.1"),
        ("", "some of its files were removed"),
    ],
)
def test_a_second_wheel_that_broke_opencv_is_named_with_the_fix(tmp_path, module, cause):
    (info := tmp_path / "site" / "opencv_python-4.8.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: opencv-python\nVersion: 4.8.0\n")
    (info.parent / "cv2.py").write_text(module)
    put_video(tmp_path / "data" / "book" / "1.mp4")
    path = os.pathsep.join([str(info.parent), *sys.path])
    result = subprocess.run(
        [sys.executable, "-m", "slrkit", "run", "lite", "--data", "data"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    said, removal, installation = result.stderr.splitlines()[-3:]
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert cause in said
    assert "opencv-python overwrite each other's files" in said
    assert removal.split()[:3] == ["pip", "uninstall", "-y"]
    assert "opencv-python" in removal.split()
    assert installation.split()[:2] == ["pip", "install"]
    assert not (tmp_path / "runs").exists()


def test_optical_flow_needs_no_contrib_module(tmp_path, monkeypatch, small_demo):
    monkeypatch.delattr(cv2, "optflow", raising=False)
    video = min(small_demo.glob("videos/*.mp4"))
    [result] = slrkit.extract([video], extractor="tvl1", out=tmp_path, fps=2, device="cpu")
    with np.load(result.file) as arrays:
        assert np.abs(arrays["flow"]).max() > 0
