"""The `data:` block of a recipe."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from slrkit.options import Options


class DataOptions(Options):
    """How a data set is read and split."""

    reader: str | None = None
    """The reader's name; null takes the first that recognises the path."""
    options: dict[str, Any] = Field(default_factory=dict)
    """The reader's own options, such as `subset`, `tier` or `encoding`."""
    glosses: int | None = Field(None, ge=1)
    """Keep only the first N glosses."""
    match_case: bool = False
    """Keep glosses apart that differ only in letter case."""
    mirrored: bool = False
    """Every recording is a mirror image, as some front cameras save them."""
    split: Literal["auto", "signer", "random"] = "auto"
    """`auto` keeps the data set's own splits and makes those it lacks, by signer where it can.
    `signer` and `random` replace its splits."""
    val_fraction: float = Field(0.15, gt=0, lt=1)
    """The share of clips for validation, where slrkit makes that split."""
    test_fraction: float = Field(0.15, ge=0, lt=1)
    """The share of clips for testing, where slrkit makes that split."""
    split_seed: int = Field(0, ge=0, lt=2**63)
    """Seeds the splits. The run's seed does not move them."""
    folds: int | None = Field(None, ge=2, le=1000)
    """Deal the signers into this many folds and test on one. It needs `split: signer`."""
    fold: int = Field(1, ge=1)
    """The fold to test on, counted from 1."""

    @model_validator(mode="after")
    def _leaves_training_clips(self) -> Self:
        if self.val_fraction + self.test_fraction >= 1:
            raise ValueError("val_fraction and test_fraction must add up to less than 1")
        return self

    @model_validator(mode="after")
    def _fold_exists(self) -> Self:
        if self.folds and self.split != "signer":
            raise ValueError("`folds` needs `split: signer`")
        if self.fold > (self.folds or 1):
            raise ValueError(f"`fold: {self.fold}` needs at least as many `folds`")
        return self
