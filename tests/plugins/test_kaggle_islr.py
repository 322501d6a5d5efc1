import json
import sys

import numpy as np
import pytest

from slrkit import Clip, ClipError, InputError, SetupError
from slrkit.data.loading import load_dataset
from slrkit.data.options import DataOptions
from slrkit.features.layouts import FACE_MESH, LEFT_HAND, MEDIAPIPE_POSE, RIGHT_HAND
from slrkit_plugins.kaggle_islr.extractor import KaggleKeypoints
from slrkit_plugins.kaggle_islr.reader import KaggleReader
from stored_keypoints import extract

pa = pytest.importorskip("pyarrow", exc_type=ImportError)
pq = pytest.importorskip("pyarrow.parquet")


def row(frame=0, type="pose", landmark_index=0, x=0.5):
    return {
        "frame": frame,
        "type": type,
        "landmark_index": landmark_index,
        "x": x,
        "y": 0.25,
        "z": 0,
    }


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), path)
    return Clip.at(path, id=path.stem)


def test_the_real_sample_gives_the_values_in_its_rows(shared_data):
    path = shared_data / "formats/kaggle_islr/train_landmark_files/26734/1000035562.parquet"
    keypoints = extract(KaggleKeypoints(), Clip.at(path, id="a"))
    assert (keypoints.xy.shape, keypoints.size) == ((23, 543, 2), (1, 1))
    stored = np.column_stack([pq.read_table(path)[axis].to_numpy() for axis in "xyz"])
    in_file_order = keypoints.select(FACE_MESH + LEFT_HAND + MEDIAPIPE_POSE + RIGHT_HAND)
    np.testing.assert_array_equal(
        np.dstack([in_file_order.xy, in_file_order.z]), np.float32(stored).reshape(23, 543, 3)
    )
    assert not keypoints.select(LEFT_HAND).found.any()
    assert keypoints.select(RIGHT_HAND).found.all(axis=1).sum() == 11


def test_rows_are_placed_by_frame_and_name_and_gaps_stay(tmp_path):
    rows = [row(23, "right_hand", 4, 1.5), row(20, "pose", 11), row(20, "face", 3, None)]
    keypoints = extract(KaggleKeypoints(), write(tmp_path / "a.parquet", rows))
    assert keypoints.found.sum(axis=1).tolist() == [1, 0, 0, 1]
    assert keypoints["right_hand_thumb_tip"][3].tolist() == [1.5, 0.25]
    assert keypoints["left_shoulder"][0].tolist() == [0.5, 0.25]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"frame": 0}], "no column type, landmark_index, x, y, z"),
        ([row(type="tail")], "a type of pose, face"),
        ([row(landmark_index=33)], "past the end"),
        ([row(), row(10**15)], "the limit is 20,000"),
        ([row(x="left")], "left"),
    ],
)
def test_another_table_is_refused(tmp_path, rows, cause):
    with pytest.raises(ClipError, match=f"a.parquet .*{cause}"):
        extract(KaggleKeypoints(), write(tmp_path / "a.parquet", rows))


def test_a_broken_pyarrow_is_reported_before_work_starts(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(SetupError, match="need pyarrow"):
        KaggleKeypoints().setup()


def test_a_file_cut_short_is_refused(tmp_path):
    clip = write(tmp_path / "a.parquet", [row()])
    clip.path.write_bytes(clip.path.read_bytes()[:-20])
    with pytest.raises(ClipError, match="not a Kaggle landmark table"):
        extract(KaggleKeypoints(), clip)


@pytest.mark.parametrize("entry", ["", "train.csv"])
def test_the_published_layout_is_split_by_signer_and_keeps_its_class_order(tmp_path, entry):
    lines = ["path,participant_id,sequence_id,sign"]
    for number in range(21):
        path = f"train_landmark_files/{number // 4}/{number}.parquet"
        lines.append(f"{path},{number // 4},{number},{('no', 'TV')[number % 2]}")
        if number < 20:
            write(tmp_path / path, [row(x=number / 20)])
    (tmp_path / "train.csv").write_text("\n".join(lines))
    classes = {"no": 2, "TV": 0, "zebra": 1}
    (tmp_path / "sign_to_prediction_index_map.json").write_text(json.dumps(classes))
    dataset = load_dataset(tmp_path / entry, DataOptions())
    assert (dataset.name, dataset.glosses) == ("Kaggle ISLR", ("TV", "zebra", "no"))
    assert (len(dataset.clips), [clip.id for clip in dataset.missing]) == (20, ["5/20"])
    train, test = ({clip.signer for clip in dataset.split(name)} for name in ("train", "test"))
    assert train and test and not train & test


def test_landmarks_without_labels_name_the_file_to_fetch(tmp_path):
    write(tmp_path / "train_landmark_files/1/2.parquet", [row()])
    with pytest.raises(InputError, match=r"1 landmark file, but without train\.csv"):
        load_dataset(tmp_path, DataOptions())


def test_a_plain_label_table_is_not_kaggle(tmp_path):
    (tmp_path / "train.csv").write_text("path,participant_id,sign\na.mp4,1,book\n")
    assert not KaggleReader.recognises(tmp_path)
