"""Computes in bfloat16 where the hardware has it."""

import torch


def has_bfloat16(device: torch.device) -> bool:
    """Say whether the device multiplies bfloat16 natively. Emulation is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device, precision: str = "auto") -> torch.autocast:
    """Inside the block, compute as a stream's `precision` option says."""
    enabled = precision == "auto" and has_bfloat16(device)
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled, cache_enabled=False)


def compute_type(device: torch.device) -> torch.dtype:
    """Return the type that layers compute in here, so that a large input can be made in it."""
    return torch.bfloat16 if torch.is_autocast_enabled(device.type) else torch.float32
