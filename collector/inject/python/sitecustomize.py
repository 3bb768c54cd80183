"""Python imports this at start-up, because `warpsight record` puts its folder on PYTHONPATH.

Any Python that the program starts may read it, so it must parse in all of them, version 2 too.
"""

import os
import sys

if sys.version_info[:2] > (3, 7):  # noqa: UP036
    import _warpsight

    _warpsight.start()

# Leave the path as the program would have had it, and run the sitecustomize that this one hides.
_here = os.path.dirname(os.path.abspath(__file__))
for _entry in sys.path[:]:
    if os.path.abspath(_entry) == _here:
        sys.path.remove(_entry)
_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as _error:
    if getattr(_error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", _this)
