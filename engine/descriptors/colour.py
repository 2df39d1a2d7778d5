"""Method 1: the share of each representative colour in five regions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Batch, Space, root_space, roots
from pixhound.palette import Palette
from pixhound.regions import AREAS, REGIONS


class ColourShares:
    """The paper's eight shares are kept as they are. A larger palette's are kept in bytes that sum to 255."""

    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        self._exact = not palette.perceptual
        shades = len(palette.shades)
        self.whole = 1 if self._exact else 255
        self.stored = np.dtype(("<f4" if self._exact else "u1", (len(REGIONS), shades)))
        if self._exact:
            self.space = Space(len(REGIONS) * shades, np.dtype(np.float32), (2 * len(REGIONS)) ** 0.5, "histogram")
        else:
            self.space = root_space(shades + 3 * len(palette.names))

    def extract(self, batch: Batch) -> NDArray[Any]:
        from pixhound.kernels.colour import region_shares

        # Shares that are kept in bytes gain nothing from more than every second pixel of every second row.
        shares = region_shares(batch.pixels, self.palette.table, len(self.palette.shades), 1 if self._exact else 2)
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
