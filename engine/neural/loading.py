"""From a model's name to an encoder that runs it."""

from functools import lru_cache

from pixhound.neural.files import export_folder, fetch_same, require_extra
from pixhound.neural.runtime import Encoder


@lru_cache(maxsize=2)
def encoder_for(name: str, fingerprint: str) -> Encoder:
    """Exports the model first, if this machine has not yet."""
    require_extra()
    if not (folder := export_folder(fingerprint)).exists():
        from pixhound.neural.export import export

        export(fetch_same(name, fingerprint), folder)
    return Encoder(folder)
