from data_samples import kinds, load, put_video


def test_class_ids_follow_the_sorted_training_glosses(tmp_path):
    root = tmp_path / "ASL_Citizen"
    (root / "splits").mkdir(parents=True)
    tables = {
        "train": ["P1,1-ZOO.mp4,ZOO ,A", "P1,2-A.mp4,10 CENT,B", "P2,3-B.mp4,1 DOLLAR,B"],
        "val": ["P3,4-ZOO.mp4,ZOO,A"],
        "test": ["P4,5-NOT MIND.mp4,ZOO,A"],
    }
    for split, rows in tables.items():
        header = "Participant ID,Video file,Gloss,ASL-LEX Code"
        (root / "splits" / f"{split}.csv").write_text("\n".join([header, *rows]))
    for seed, name in enumerate(["1-ZOO", "4-ZOO", "5-NOT MIND"]):
        put_video(root / "videos" / f"{name}.mp4", seed)
    dataset = load(root)
    assert dataset == load(tmp_path) == load(root / "splits")
    assert dataset.glosses == ("1 DOLLAR", "10 CENT", "ZOO")
    assert [(c.id, c.gloss, c.split, c.signer) for c in dataset.clips] == [
        ("1-ZOO", "ZOO", "train", "p1"),
        ("4-ZOO", "ZOO", "val", "p3"),
        ("5-NOT MIND", "ZOO", "test", "p4"),
    ]
    assert kinds(dataset) == {"missing": [("2-A", "3-B")]}
