"""Records CUDA and PyTorch programs, and reads and compares their profiles.

Every answer is that of the command line, from the same engine.
"""

from ._digest import Digests, digest
from ._engine import Error, ProfileWarning
from ._profile import Profile, diff, open
from ._record import Recording, prepare, record
from ._report import Comparison, Report

__all__ = [
    "Comparison",
    "Digests",
    "Error",
    "Profile",
    "ProfileWarning",
    "Recording",
    "Report",
    "diff",
    "digest",
    "open",
    "prepare",
    "record",
]
