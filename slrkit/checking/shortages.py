"""What a data set has too little of, though nothing is wrong with any clip."""

from slrkit.clips import Dataset
from slrkit.wording import count, some


def shortages(dataset: Dataset) -> list[str]:
    """Word a note on each."""
    train, notes = dataset.split("train"), []
    trained = {clip.gloss for clip in train}
    if len(trained) == 1:
        notes.append(f"Training needs two glosses or more, and has only {min(trained)!r}.")
    tested = {clip.gloss for clip in dataset.split("test")}
    if tested and (untested := [g for g in dataset.glosses if g in trained and g not in tested]):
        notes.append(
            f"No test clip measures {count(len(untested), 'gloss')}: "
            f"{some([repr(gloss) for gloss in untested])}."
        )
    signers = {clip.signer for clip in train}
    if len(signers) == 1 and len({clip.signer for clip in dataset.clips} - {None}) > 1:
        notes.append(
            "One signer is left to train on, so expect a low score. data.split=random trains on "
            "all of them, but can't tell how a new signer fares."
        )
    return notes
