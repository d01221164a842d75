"""What the fork server imports, so that no child has to."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from importlib import import_module

# Nothing that is imported is garbage, and a collection in a child would copy every page that it shares.
gc.disable()
import_module("audit_workers.child")
# A library that cannot load would end the server with a traceback. `check_forkserver` names it instead.
with suppress(Exception):
    # LightGBM would spend a quarter of the start on scikit-learn, for wrappers that the engine does not use.
    sys.modules["sklearn"] = None  # type: ignore[assignment]
    try:
        import_module("lightgbm")
    finally:
        del sys.modules["sklearn"]
    import_module("audit_workers.computations")
gc.freeze()
gc.enable()
# The server has nothing to tidy up, and a pipe from the command stays open until it has gone.
atexit.register(os._exit, 0)
