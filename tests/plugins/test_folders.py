import pytest

from data_samples import kinds, load, message, put, put_video
from slrkit import InputError
from slrkit_plugins.folders.reader import GlossFolders


def read(root, *names, **options):
    dataset = GlossFolders(**options).read(put(root, *names))
    return sorted((clip.gloss, clip.split, clip.signer) for clip in dataset.clips)


def frames(prefix):
    return [f"{prefix}_{frame:012}_keypoints.json" for frame in range(2)]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a/1.mp4 b/1.MOV b/notes.txt", [("a", None, None), ("b", None, None)]),
        ("Training/a/1.mp4 valid/a/1.mp4", [("a", "train", None), ("a", "val", None)]),
        ("a/train/1.mp4 b/test/1.mp4", [("a", "train", None), ("b", "test", None)]),
        ("train/1.mp4 book/1.mp4", [("book", None, None), ("train", None, None)]),
        ("train/train/1.mp4 test/test/1.mp4", [("test", "test", None), ("train", "train", None)]),
        ("unzipped/a/1.mp4 unzipped/b/1.mp4", [("a", None, None), ("b", None, None)]),
        ("signer1/a/1.mp4 signer2/a/1.mp4", [("a", None, "signer1"), ("a", None, "signer2")]),
        ("a/may/1.mp4 b/june/1.mp4", [("a", None, None), ("b", None, None)]),
        ("a/1.mp4 a/._1.mp4 .trash/a/1.mp4 __MACOSX/a/1.mp4", [("a", None, None)]),
    ],
)
def test_folder_names_give_glosses_splits_and_signers(tmp_path, names, expected):
    assert read(tmp_path, *names.split()) == expected


def test_two_levels_that_could_each_be_the_gloss_must_be_named(tmp_path):
    with pytest.raises(InputError, match=r"ana/book.*levels=\[signer,gloss\]"):
        read(tmp_path, "ana/book/1.mp4", "bo/book/1.mp4")
    found = read(tmp_path, levels=["signer", "gloss"])
    assert found == [("book", None, "ana"), ("book", None, "bo")]


def test_a_video_and_its_keypoints_are_one_clip(tmp_path):
    put(tmp_path, "a/1.mp4", "a/1.pose", "a/2.mp4", *frames("a/2/image"), "a/3.mp4", *frames("a/3"))
    put(tmp_path, "b/4.mp4", *frames("keypoints/b/4/4"), "b/5.mp4", *frames("b/5_json/5"))
    clips = GlossFolders().read(tmp_path).clips
    assert [clip.id for clip in clips] == ["a/1.mp4", "a/2.mp4", "a/3.mp4", "b/4.mp4", "b/5.mp4"]


def test_keypoint_files_of_one_recording_are_one_clip(tmp_path):
    put(tmp_path, "a/1.mp4", "a/1.mp4.pose", "a/1.npz", "a/2.npz", "a/2.pose", "a/3.npz")
    clips = GlossFolders().read(tmp_path).clips
    assert [clip.id for clip in clips] == ["a/1.mp4", "a/2.pose", "a/3.npz"]


def test_the_gloss_is_stated_where_deeper_folders_are_passed_over(tmp_path):
    [note] = GlossFolders().read(put(tmp_path, "ana/book/1.mp4", "bo/cat/1.mp4")).notes
    assert note.startswith("The gloss of ana/book/1.mp4 is taken to be 'ana'.")


def test_a_folder_without_clips_is_noted(tmp_path):
    put(tmp_path, "a/1.mp4", "b/1.MOD", "cat/photo.jpg", *frames("keypoints/a/1/1"))
    dataset = GlossFolders().read(tmp_path)
    assert [clip.gloss for clip in dataset.clips] == ["a", "b"]
    assert dataset.notes == ("These folders hold no clip, so they are no gloss: cat.",)


def test_a_table_that_could_not_be_read_is_pointed_out(tmp_path):
    put(tmp_path, "nested/videos/1.pose", "nested/labels.xlsx", "flat/1.pose", "flat/signs.csv")
    assert "If labels.xlsx holds the glosses" in message(load(tmp_path / "nested"), "unlabelled")
    with pytest.raises(InputError, match=r"If signs\.csv holds the glosses"):
        load(tmp_path / "flat")


def test_keypoints_without_a_video_are_clips(tmp_path):
    put(tmp_path, "a/1.pose", *frames("a/2/image"), *frames("b/3"), *frames("b/4"), *frames("c/5"))
    for name in ("b/3", "b/4"):
        (tmp_path / frames(name)[0]).write_text('{"people": []}')
    dataset = load(tmp_path)
    expected = ["a/1.pose", "a/2", *(frames(name)[0] for name in ("b/3", "b/4", "c/5"))]
    assert [(c.video, c.keypoints) for c in dataset.clips] == [
        (None, tmp_path / e) for e in expected
    ]
    assert (dataset.glosses, dataset.problems) == (("a", "b", "c"), ())


def test_clips_outside_gloss_folders_are_named(tmp_path):
    put_video(tmp_path / "loose.mp4")
    with pytest.raises(InputError, match="Put each clip in a folder named for its gloss"):
        load(tmp_path)
    assert kinds(load(put(tmp_path, "a/1.pose"))) == {"unlabelled": [("loose.mp4",)]}


def test_linked_folders_are_read_and_a_loop_is_not(tmp_path):
    put(tmp_path, "set/a/1.mp4", "elsewhere/2.mp4")
    (tmp_path / "set/b").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/a/loop").symlink_to(tmp_path / "set")
    assert read(tmp_path / "set") == [("a", None, None), ("b", None, None)]
