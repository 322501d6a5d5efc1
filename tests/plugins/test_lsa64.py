import pytest

from data_samples import load, put, put_video
from slrkit import InputError
from slrkit.data.summary import coverage


def test_file_names_give_the_sign_and_the_signer(tmp_path):
    for seed, name in enumerate(["002_008_001", "002_009_005", "008_010_001"]):
        put_video(tmp_path / "all" / f"{name}.mp4", seed)
    assert load(tmp_path).glosses[:2] == ("01", "02")
    (tmp_path / "lsa64_signs.md").write_text("01|Opaque|R|\n02|Red|R|\n08|Red|R|\n")
    dataset = load(tmp_path)
    assert [
        (dataset.glosses.index(c.gloss), c.gloss, c.signer, c.split) for c in dataset.clips
    ] == [
        (1, "Red 02", "8", "train"),
        (1, "Red 02", "9", "val"),
        (7, "Red 08", "10", "test"),
    ]


def test_clips_sorted_into_folders_take_the_folders_glosses(tmp_path):
    put_video(tmp_path / "opaco" / "001_001_001.mp4", 0)
    put_video(tmp_path / "rojo" / "002_001_001.mp4", 1)
    assert load(tmp_path).glosses == ("opaco", "rojo")


def test_two_releases_are_not_mixed(tmp_path):
    put(tmp_path, *(f"{r}/00{sign}_001_001.mp4" for r in ("raw", "cut") for sign in "123"))
    with pytest.raises(InputError, match="one release"):
        load(tmp_path)


def test_the_real_sample(shared_data):
    dataset = load(shared_data / "formats" / "lsa64")
    assert [(c.id, c.gloss, c.signer) for c in dataset.clips] == [("001_001_001", "Opaque", "1")]
    assert (len(dataset.glosses), dataset.glosses[37]) == (64, "None")
    assert coverage(dataset) == {"train": (1, 2560), "val": (0, 320), "test": (0, 320)}
