"""Facts about a data set that belong beside its scores."""

from collections import Counter
from dataclasses import replace

from slrkit.clips import SPLITS, Clip, Dataset, Problem, Split
from slrkit.data.identity import recording_digest
from slrkit.digests import digest
from slrkit.wording import count


def coverage(dataset: Dataset) -> dict[Split, tuple[int, int]]:
    """Count the usable and the listed clips of each split that has any."""
    found = Counter(clip.split for clip in dataset.clips)
    listed = found + Counter(clip.split for clip in dataset.missing)
    return {split: (found[split], listed[split]) for split in SPLITS if listed[split]}


def fingerprint(dataset: Dataset) -> str:
    """Digest the clip list. Scores compare only between equal fingerprints."""
    return digest(sorted((clip.id, clip.gloss, clip.split) for clip in dataset.clips))[:12]


def training_fingerprint(dataset: Dataset) -> str:
    """Digest the list of training and validation clips, so that no test label enters a model."""
    return fingerprint(replace(dataset, clips=tuple(c for c in dataset.clips if c.split != "test")))


def clip_mark(clip: Clip) -> str:
    """Digest a clip's bytes and span, by which it is known again under any name."""
    return digest(recording_digest(clip.path), clip.start_s, clip.end_s)[:12]


def coverage_note(dataset: Dataset) -> str:
    """Say how much of an incomplete data set is there."""
    splits = ", ".join(f"{s} {found:,} of {n:,}" for s, (found, n) in coverage(dataset).items())
    return (
        f"{len(dataset.clips):,} of {len(dataset.clips) + len(dataset.missing):,} clips are "
        f"present and usable{f' ({splits})' if splits else ''}, so scores are partial. "
        f"The clip list's fingerprint is {fingerprint(dataset)}."
    )


def signer_overlap(dataset: Dataset) -> list[Problem]:
    """Report the test clips whose signer is also in training."""
    trained = {clip.signer for clip in dataset.split("train") if clip.signer}
    test = dataset.split("test")
    if not (seen := [clip for clip in test if clip.signer in trained]):
        return []
    message = (
        f"{len(seen):,} of {count(len(test), 'test clip')} show a signer who is also in training, "
        "so scores overstate how new signers fare. data.split=signer holds signers out."
    )
    return [Problem("signer_overlap", tuple(clip.id for clip in seen), message)]
