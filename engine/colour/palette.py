"""Representative colours. A pixel takes the shade of its nearest representative, and each shade has a name."""

from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pixhound.colour.spaces import cube_cells, oklab

NAMES = (
    "black", "grey", "white", "red", "orange", "brown", "yellow", "green", "cyan", "blue", "purple", "pink", "magenta",
)  # fmt: skip

# People name a colour by its hue more than by its lightness.
_OKLAB_WEIGHTS = np.array([[1], [2.2], [2.2]], np.float32)
# Shades this much further from a colour than its nearest shade count a half, and a quarter, towards it.
_NEAR_SHADES = (0.03, 0.06)

WeightedShades = tuple[tuple[int, float], ...]  # each shade's number, and how much it counts


class Shade(NamedTuple):
    name: str
    tone: str  # "light", "dark" or ""
    representatives: str  # hex colours; the first is the swatch


class Palette:
    """Shades, and the distance by which pixels are assigned to them."""

    def __init__(self, shades: list[Shade], perceptual: bool, bits: int = 6) -> None:
        self.shades = shades
        self.perceptual = perceptual
        self.bits = bits
        self.named, self.resembling = cache(self._named), lru_cache(maxsize=256)(self._resembling)
        self.names = list(dict.fromkeys(shade.name for shade in shades))
        self._owners = np.repeat(np.arange(len(shades)), [len(shade.representatives.split()) for shade in shades])
        codes = bytes.fromhex(" ".join(shade.representatives for shade in shades))
        self._representatives = np.frombuffer(codes, np.uint8).reshape(-1, 3).T

    def _points(self, rgb: ArrayLike) -> NDArray[np.float32]:
        return oklab(rgb) * _OKLAB_WEIGHTS if self.perceptual else np.asarray(rgb, np.float32)

    @cached_property
    def table(self) -> NDArray[np.uint8]:
        """The shade of each cell of the RGB cube. Exact for any palette at 8 bits, and for cube corners at any."""
        from pixhound.kernels.colour import nearest

        representatives = np.ascontiguousarray(self._points(self._representatives).T)
        return self._owners.astype(np.uint8)[nearest(self._points(cube_cells(self.bits)), representatives)]

    @cached_property
    def naming(self) -> NDArray[np.float32]:
        """A 0/1 matrix (shades, names) that adds shades up to names."""
        return np.array([[shade.name == name for name in self.names] for shade in self.shades], np.float32)

    def _named(self, name: str | None, tone: str = "") -> WeightedShades:
        """The shades that a colour name and a tone stand for. With no name, every shade of that tone."""
        family = [number for number, shade in enumerate(self.shades) if name in (None, shade.name)]
        toned = [number for number in family if tone and self.shades[number].tone == tone]
        return tuple((number, 1.0) for number in toned or family)

    def _resembling(self, rgb: tuple[int, int, int]) -> WeightedShades:
        """How much each shade counts towards any colour: its own shade fully, and close ones in part."""
        offsets = self._points(self._representatives) - self._points(np.reshape(rgb, (3, 1)))
        distances = np.full(len(self.shades), np.inf)
        np.minimum.at(distances, self._owners, np.linalg.norm(offsets, axis=0))
        own, *others = np.argsort(distances, kind="stable")[:4].tolist()
        steps = np.digitize(distances - distances[own], _NEAR_SHADES)
        return (own, 1.0), *((shade, 0.5 ** (1 + int(steps[shade]))) for shade in others if steps[shade] < 2)

    def swatch(self, shade: int) -> str:
        return "#" + self.shades[shade].representatives[:6]


_CORNERS = [
    Shade("red", "", "ff0000"),
    Shade("green", "", "00ff00"),
    Shade("blue", "", "0000ff"),
    Shade("yellow", "", "ffff00"),
    Shade("magenta", "", "ff00ff"),
    Shade("cyan", "", "00ffff"),
    Shade("black", "dark", "000000"),
    Shade("white", "light", "ffffff"),
]

# Stored indexes count pixels in these shades, in this order: a change needs a new palette name.
_EVERYDAY = [
    Shade("black", "dark", "101010 000000 060606 1e1e1e 120c08 080c16 0a100a"),
    Shade("grey", "dark", "484848 363636 5a5a5a 40454c"),
    Shade("grey", "", "808080 6e6e6e 969696 747c84 86827a"),
    Shade("grey", "light", "bcbcbc aaaaaa cecece aab2ba b8b4ac"),
    Shade("white", "light", "ffffff ececec e6ecf4"),
    Shade("white", "light", "faf4e0 ece6d6"),
    Shade("red", "dark", "800c10 5c0a10 7a1428 420a0c"),
    Shade("red", "", "e01818 ff0000 b80c14 c81438 f02c10"),
    Shade("red", "", "b03828 98302c b8484a"),
    Shade("red", "light", "f04c44 e05a50"),
    Shade("orange", "dark", "c85c14 c87420 d06c3c b84c0c"),
    Shade("orange", "", "ff8410 ff6410 f8a020 f08c48 fa7848 e09430"),
    Shade("orange", "light", "ffb474 fcc890 f8a478 fcbc58"),
    Shade("brown", "dark", "4a2c14 34200f 46342a 502820 4c3c1c"),
    Shade("brown", "", "80502a 8c4418 a06428 74400c 84602c 7c4434 a06448 94701c"),
    Shade("brown", "", "786250 604c3c 907860 8c685c"),
    Shade("brown", "light", "c4a078 b48450 ac9068 d4b888 b8a48c bc8c70 dcc8a8"),
    Shade("yellow", "dark", "d0a818 b89c18 c8b050 c4bc20"),
    Shade("yellow", "", "fce820 ffff00 fcd020 ecd050 e8e438"),
    Shade("yellow", "light", "fcf490 fcf8b8 f4e090 f8f868"),
    Shade("green", "dark", "14481c 0c2c10 0c6420 1c4434 24342a"),
    Shade("green", "dark", "384818 283018 404c34"),
    Shade("green", "", "6c7c28 586424 848430 909c40 78783c"),
    Shade("green", "", "30a030 40802c 20d030 00ff00 1c8850 28b870 60a038 20e880"),
    Shade("green", "", "648460 486848 84a078 788460 9ca878 589878"),
    Shade("green", "light", "98d830 80c048 a8f020 a8c030 c0e060 70f040"),
    Shade("green", "light", "a0e8a0 70e890 b8d8a0 c8f4c0 88c890 90f8c0 c8f090"),
    Shade("cyan", "dark", "0c7c7c 0c5458 189890 48888c"),
    Shade("cyan", "", "20d8dc 00ffff 28b8c0 30e0c0 68bcb8"),
    Shade("cyan", "light", "a0f0f0 70f0e0 c8f4f0 a0d4d0"),
    Shade("blue", "dark", "102060 08088c 0c1438 0c084c 143c78"),
    Shade("blue", "dark", "30445c 203044 184868 404c70"),
    Shade("blue", "", "1840d8 0000ff 1010c0 2850b0 2060ff 4848e0"),
    Shade("blue", "", "2880d8 1c64a8 2098ff 1484b0 5880e8 5068b8"),
    Shade("blue", "", "5880a8 486888 7894b4 60789c"),
    Shade("blue", "light", "78b8f0 50b0e8 60a0d8 88a4f0 70d0fc 40c4f8"),
    Shade("blue", "light", "b0d0f0 98b4d4 c4dcf4 a8e0fc acbcec"),
    Shade("purple", "dark", "481060 300c40 400c90 581844 40305c"),
    Shade("purple", "", "8028b0 7010d8 9828f0 781c80 6840a8 9050d8 a040b0"),
    Shade("purple", "", "806090 684868 a070a8 7868b0 88507c"),
    Shade("purple", "light", "c0a0e8 a880e8 c878f0 d8c0f0 b098c0 d898e8"),
    Shade("pink", "", "fc68b0 fc3890 f85878 fc88d8 f82068"),
    Shade("pink", "dark", "c87088 d04878 c89098 a86070 d078b0"),
    Shade("pink", "light", "fcb8cc fc98b0 fcd4dc fc8c88 f0b0a8 fcb8ec dcb4bc"),
    Shade("magenta", "", "f818e8 ff00ff e010a8 d030d0 f860f0"),
    Shade("magenta", "dark", "a81078 b010a0 c01068 901450"),
]

PALETTES = {"corners": Palette(_CORNERS, perceptual=False), "everyday": Palette(_EVERYDAY, perceptual=True)}
