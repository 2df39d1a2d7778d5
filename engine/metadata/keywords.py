"""The keywords that other programs gave a photo."""

import re

from pixhound.metadata.blocks import Properties
from pixhound.metadata.held import Metadata

_WINDOWS_KEYWORDS = 40094
# The properties that list keywords, each with what parts the levels of a hierarchy or several keywords in one value.
_LISTS = {
    "dc:subject": r"\|",
    "lr:hierarchicalSubject": r"\|",
    "digiKam:TagsList": "/",
    "MicrosoftPhoto:LastKeywordXMP": "/",
    "pdf:Keywords": "[,;]",
    "png:keywords": "[,;]",
}
_HOUSEKEEPING = "darktable|"


def _listed(properties: Properties) -> list[str]:
    """darktable also copies each level of its housekeeping tags into the flat list."""
    flat, others, housekeeping = list[str](), list[str](), set[str]()
    for name, separator in _LISTS.items():
        for value in properties.get(name, ()):
            levels = [level.strip() for level in re.split(separator, value)]
            if value.startswith(_HOUSEKEEPING):
                housekeeping.update(levels)
            else:
                (flat if name == "dc:subject" else others).extend(levels)
    return [keyword for keyword in flat if keyword not in housekeeping] + others


def keywords_in(metadata: Metadata) -> tuple[str, ...]:
    found = _listed(metadata.embedded) + _listed(metadata.sidecar)
    # Programs that write both keep the true spelling in XMP, and in IPTC a copy that may be cut or lack letters.
    spoilt = {keyword.encode("cp1252", "replace").decode("cp1252")[:64] for keyword in found}
    found += [keyword for keyword in metadata.embedded.get("iptc:25", ()) if keyword not in spoilt]
    found += map(str.strip, metadata.text(_WINDOWS_KEYWORDS).split(";"))
    return tuple(dict.fromkeys(filter(None, found)))
