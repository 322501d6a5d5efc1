from collections import Counter

import numpy as np
import pytest

from slrkit import Clip, ClipError
from slrkit.data.loading import load_dataset
from slrkit.data.options import DataOptions
from slrkit_plugins.lsm.extractor import LsmKeypoints
from slrkit_plugins.lsm.reader import LsmReader
from stored_keypoints import extract


def table(offset=0.0, frames=20):
    """The value in column c of frame t is c + t / 32."""
    values = np.arange(201) + np.arange(frames)[:, None] / 32 + offset
    return [["", *map(str, range(201))], *([str(t), *map(str, v)] for t, v in enumerate(values))]


def write(path, rows, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(separator.join(row) + "\n" for row in rows))
    return Clip.at(path, id=path.stem)


def test_columns_are_read_by_position(tmp_path):
    keypoints = extract(LsmKeypoints(), write(tmp_path / "A_1_Datos.csv", table()), fps=25)
    assert (keypoints.xy.shape, keypoints.size) == ((20, 67, 2), None)
    columns = {
        "right_shoulder": (0, 5, 10),
        "left_elbow": (3, 8, 13),
        "neck": (4, 9, 14),
        "face_249": (15, 35, 55),
        "face_65": (34, 54, 74),
        "right_hand_wrist": (75, 96, 117),
        "left_hand_pinky_tip": (158, 179, 200),
    }
    for name, expected in columns.items():
        point = keypoints.select([name])
        assert (*point.xy[16, 0], point.z[16, 0]) == tuple(np.add(expected, 0.5))
    assert keypoints.layout.lacks(["nose", "left_wrist", "neck"]) == ["nose", "left_wrist"]


def test_semicolons_and_decimal_commas_give_the_same_keypoints(tmp_path):
    rows = [[cell.replace(".", ",") for cell in row] for row in table(-3.5)]
    clean = extract(LsmKeypoints(), write(tmp_path / "a.csv", table(-3.5)))
    saved = extract(LsmKeypoints(), write(tmp_path / "b.csv", [*rows, [""] * 202], ";"))
    assert saved.to_bytes() == clean.to_bytes()


def test_empty_cells_and_the_origin_are_missing(tmp_path):
    rows = table(frames=2)
    rows[1][1] = ""
    rows[2][76:139] = ["0"] * 63
    found = extract(LsmKeypoints(), write(tmp_path / "a.csv", rows)).found
    assert np.flatnonzero(~found[0]).tolist() == [0]
    assert np.flatnonzero(~found[1]).tolist() == list(range(25, 46))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["video", "gloss"], ["a", "b"]], "not an LSM landmark file: expected rows of 202"),
        (table(frames=0), "holds no frames"),
        ([*table(frames=1), ["1", "2"]], "row 3: expected 202 cells, found 2"),
        ([*table(frames=1), ["1", *["x"] * 201]], "row 3: .*'x'"),
    ],
)
def test_another_table_is_refused(tmp_path, rows, cause):
    with pytest.raises(ClipError, match=cause):
        extract(LsmKeypoints(), write(tmp_path / "a.csv", rows))


def test_the_published_layout_gives_glosses_and_splits(tmp_path):
    for offset, gloss in enumerate(["Para que", "Por_favor"]):
        for number in range(1, 13):
            folder = "Testing" if number > 10 else "TrainingValidation"
            rows = table(offset * 100 + number, frames=1)
            write(tmp_path / folder / f"{gloss}_{number}_Datos.csv", rows)
    dataset = load_dataset(tmp_path, DataOptions())
    assert (dataset.name, dataset.glosses) == ("LSM", ("Para que", "Por_favor"))
    assert {clip.keypoints.parent.name for clip in dataset.split("test")} == {"Testing"}
    assert len(dataset.split("test")) == 4
    assert len(dataset.split("val")) == 20 - len(dataset.split("train")) > 0


def test_namesakes_in_two_folders_are_both_kept(tmp_path):
    for signer in "ab":
        write(tmp_path / "Testing" / signer / "A_1_Datos.csv", table(frames=1))
    assert len({clip.id for clip in LsmReader().read(tmp_path).clips}) == 2


def test_the_real_index_says_what_is_missing(shared_data, tmp_path):
    index = shared_data / "formats/lsm/train_validation_info30.csv"
    dataset = load_dataset(index.parent, DataOptions())
    assert (len(dataset.clips), len(dataset.glosses)) == (0, 30)
    assert Counter(clip.split for clip in dataset.missing) == {"train": 2550, "test": 450}
    assert {"Para que", "Por_favor"} < set(dataset.glosses)

    (tmp_path / index.name).write_bytes(index.read_bytes())
    write(tmp_path / "Testing/Domingo_92_Datos.csv", table())
    dataset = LsmReader().read(tmp_path)
    assert (len(dataset.clips), len(dataset.missing)) == (1, 2999)


def test_split_folders_of_videos_are_not_lsm(tmp_path):
    (tmp_path / "Testing/book").mkdir(parents=True)
    (tmp_path / "Testing/book/1.mp4").touch()
    assert not LsmReader.recognises(tmp_path)
