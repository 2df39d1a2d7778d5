"""Method 1: the share of each representative colour in five regions."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.colour.palette import PALETTES
from pixhound.colour.regions import AREAS, REGIONS
from pixhound.common.settings import Settings
from pixhound.descriptors.base import Batch, Descriptor
from pixhound.descriptors.space import Space, root_space, roots
from pixhound.store.codec import FeatureSpec


class ColourShares(Descriptor):
    """The paper's eight shares are kept as they are. A larger palette's are kept in bytes that sum to 255."""

    name = "colour"

    def __init__(self, settings: Settings, model: bytes | None) -> None:
        super().__init__(settings, model)
        self.palette = PALETTES[settings.palette]
        self._exact = not self.palette.perceptual
        self.whole = 1 if self._exact else 255
        shape = [len(REGIONS), len(self.palette.shades)]
        self.spec = FeatureSpec(settings.palette, "float32" if self._exact else "uint8", shape, sparse=not self._exact)

    @cached_property
    def space(self) -> Space:
        regions, shades = self.spec.shape
        if self._exact:
            return Space(regions * shades, np.dtype(np.float32), (2 * regions) ** 0.5, "histogram")
        return root_space(shades + 3 * len(self.palette.names))

    def extract(self, batch: Batch) -> NDArray[Any]:
        from pixhound.kernels.colour import region_shares

        # Shares that are kept in bytes gain nothing from more than every second pixel of every second row.
        shades, step = len(self.palette.shades), 1 if self._exact else 2
        runs = batch.at_working_size(self.settings)
        shares = np.concatenate([region_shares(run, self.palette.table, shades, step) for run in runs])
        return shares if self._exact else np.diff(np.rint(shares.cumsum(axis=2) * 255), prepend=0).astype(np.uint8)

    def by_name(self, features: NDArray[Any]) -> NDArray[np.float32]:
        """Shares (n, regions, names) in 0..1."""
        sums = features.reshape(-1, features.shape[-1]).astype(np.float32) @ self.palette.naming
        return np.asarray(sums.reshape(len(features), len(REGIONS), len(self.palette.names)) / self.whole, np.float32)

    def dominant(self, features: NDArray[Any]) -> NDArray[np.uint8]:
        """The number of each region's commonest name, (n, regions)."""
        return np.asarray(self.by_name(features).argmax(axis=2), np.uint8)

    def vectors(self, features: NDArray[Any]) -> NDArray[Any]:
        """With bytes: which shades the photo has, and which names lie in its centre, top and bottom."""
        if self._exact:
            return features.reshape(len(features), self.space.dimensions)
        shades = sum(features[:, region] * np.float32(area / 255) for region, area in enumerate(AREAS))
        names = self.by_name(features)
        parts: list[Any] = [
            0.7 * shades,
            0.1 * names[:, 0],
            0.05 * (names[:, 1] + names[:, 2]),
            0.05 * (names[:, 3] + names[:, 4]),
        ]
        return roots(np.hstack(parts), self.space)
