import pytest

from data_samples import load, put_video
from slrkit import InputError
from slrkit.data.summary import coverage


def test_a_sample_is_its_colour_video_alone(tmp_path):
    for seed, name in enumerate(["train/signer0_sample1", "test/signer6_sample1"]):
        put_video(tmp_path / f"{name}_color.mp4", seed)
        put_video(tmp_path / f"{name}_depth.mp4", 9)
    (tmp_path / "train_labels.csv").write_bytes(b"signer0_sample1,1\r\n")
    (tmp_path / "test" / "ground_truth.csv").write_bytes(b"signer6_sample1,1\r\n")
    assert load(tmp_path).glosses[:2] == ("0", "1")
    (tmp_path / "SignList_ClassId_TR_EN.csv").write_text("ClassId,TR,EN\n0,sen,you\n1,siz,you\n")
    dataset = load(tmp_path)
    assert dataset.glosses == ("sen", "siz")
    assert [(c.video.name, c.gloss, c.split, c.signer) for c in dataset.clips] == [
        ("signer0_sample1_color.mp4", "siz", "train", "0"),
        ("signer6_sample1_color.mp4", "siz", "test", "6"),
    ]


def test_an_unknown_class_id_names_its_row(tmp_path):
    (tmp_path / "train_labels.csv").write_text("signer0_sample1,1\nsigner0_sample2,226\n")
    with pytest.raises(InputError, match="row 2, column 2: 226 is not among"):
        load(tmp_path)


def test_the_real_labels_have_their_published_counts(shared_data):
    dataset = load(shared_data / "formats" / "autsl")
    assert coverage(dataset) == {"train": (0, 28142), "val": (0, 4418), "test": (0, 3742)}
    assert (len(dataset.glosses), dataset.glosses[0]) == (226, "abla")
    assert dataset.glosses.index(dataset.missing[0].gloss) == 41
    assert {int(c.signer) for c in dataset.missing if c.split == "test"} == {6, 14, 27, 30, 34, 39}
