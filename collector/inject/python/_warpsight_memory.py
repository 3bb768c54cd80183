"""Has PyTorch's allocators report to Warpsight's library, for --memory."""

from __future__ import annotations

import ctypes
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def stand_in(library: ctypes.CDLL) -> None:
    """It must come before PyTorch's libraries are loaded."""
    if library.warpsight_can_record_allocations():
        path = os.path.join(os.path.dirname(library._name), "libwarpsight_allocator.so")
        ctypes.CDLL(path, ctypes.RTLD_GLOBAL).warpsight_forward_allocations(
            library.warpsight_on_usage, library.warpsight_on_failure
        )


def check(torch: Any, library: ctypes.CDLL) -> None:
    if not library.warpsight_has_seen_allocation():
        torch.empty(1, device="cpu")
    if not library.warpsight_has_seen_allocation():
        raise RuntimeError("this PyTorch is not known, or its libraries were loaded too early")
