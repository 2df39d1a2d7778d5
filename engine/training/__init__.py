"""Rebuilds the shipped models from a folder or zip of photos. Needs the `train` extra; nothing else imports it."""

from importlib.util import find_spec

if not all(map(find_spec, ("imagehash", "torch", "transformers"))):
    raise SystemExit('training needs its extra: run pip install ".[train]" in the pixhound source folder')
