"""Where a parser runs when no device is named."""

import torch


def has_default_gpu() -> bool:
    """A Mac's MPS does not count: nothing has been tried on it, and threads can crash torch there."""
    return torch.cuda.is_available() or torch.xpu.is_available()
