"""One module for each coding agent. `base.py` says what such a module holds, and `registry.py` lists them."""
