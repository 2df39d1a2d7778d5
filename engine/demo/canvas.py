"""A small landscape painter: sky, sun, clouds, ridges, water and trees."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

Field = NDArray[np.floating]


class Canvas:
    """Positions are parts of the height and width. Pixels are (3, height, width), in 0..255."""

    def __init__(self, size: tuple[int, int], random: np.random.Generator) -> None:
        self.size, self.random = size, random
        self.y = np.linspace(0, 1, size[1], dtype=np.float32)[:, None]
        self.x = np.linspace(0, 1, size[0], dtype=np.float32)[None, :]
        self.pixels = np.zeros((3, size[1], size[0]), np.float32)
        self._cast = random.uniform(0.96, 1.04, 3)

    def between(self, low: float, high: float) -> float:
        return float(self.random.uniform(low, high))

    def colour(self, code: str) -> Field:
        return np.asarray(ImageColor.getrgb(code) * self._cast, np.float32)[:, None, None]

    def noise(self, across: int, down: int, octaves: int = 4) -> Field:
        """Fractal noise around zero, with that many bumps at its coarsest."""
        total = np.zeros((2, 2), np.float32)
        for octave in range(octaves):
            shape = (min(across << octave, self.size[0]) + 1, min(down << octave, self.size[1]) + 1)
            coarse = np.asarray(Image.fromarray(total).resize(shape, Image.Resampling.BICUBIC))
            total = coarse + self.random.standard_normal(shape[::-1], np.float32) * np.float32(0.55**octave)
        return np.asarray(Image.fromarray(total).resize(self.size, Image.Resampling.BILINEAR))

    def paint(self, colour: Field, cover: Field | float) -> None:
        self.pixels += (colour - self.pixels) * np.clip(cover, 0, 1).astype(np.float32)

    def gradient(self, codes: list[str], top: float, bottom: float) -> Field:
        stops, colours = np.linspace(top, bottom, len(codes)), np.array([self.colour(code).ravel() for code in codes])
        return np.array([np.interp(self.y, stops, channel) for channel in colours.T], np.float32)

    def sky(self, codes: list[str], horizon: float) -> None:
        self.pixels[:] = self.gradient(codes, 0, horizon)

    def sun(self, x: float, y: float, glow: str) -> None:
        distance = np.hypot((self.x - x) * self.size[0] / self.size[1], self.y - y)
        self.paint(self.colour(glow), 0.9 * np.exp(-distance * 4.5))
        self.paint(self.colour("#fffbe6"), (self.between(0.035, 0.06) - distance) * 150)

    def clouds(self, code: str, amount: float, horizon: float, streaks: int = 7) -> None:
        fade = ((horizon - self.y) * 5).clip(0, 1)
        self.paint(self.colour(code), ((self.noise(3, streaks, 6) + amount - 0.9) * 0.7).clip(0, 0.92) * fade)

    def skyline(self, level: float, height: float, bumps: int, jagged: float = 0.5) -> Field:
        line = np.zeros_like(self.x)
        for octave in range(7):
            knots = self.random.uniform(-1, 1, (bumps << octave) + 1)
            line += np.interp(self.x, np.linspace(0, 1, len(knots)), knots) * jagged**octave
        return np.asarray(level - height * line, np.float32)

    def wave(self, level: float, height: float) -> Field:
        waves = (np.sin(self.x * self.between(2, 5) * k + self.between(0, 6)) / k**1.5 for k in (1, 2))
        return np.asarray(level + height * sum(waves), np.float32)

    def below(self, line: Field) -> Field:
        return ((self.y - line) * self.size[1]).clip(0, 1)

    def land(self, line: Field, codes: list[str], grain: Field | float = 0, depth: float = 0.3) -> None:
        top = float(line.min())
        self.paint(self.gradient(codes, top, top + depth) * (1 + grain), self.below(line))

    def water(self, horizon: float, codes: list[str], mirror: float) -> None:
        ripples = self.noise(14, 90, 3)
        rows = (
            (2 * horizon - self.y + ripples * (self.y - horizon) * 0.16).clip(0, horizon) * (self.size[1] - 1)
        ).astype(int)
        reflection = self.pixels[:, rows, np.arange(self.size[0])]
        surface = (reflection * mirror + self.gradient(codes, horizon, 1) * (1 - mirror)) * (1 + ripples * 0.07)
        self.paint(surface, self.below(np.full_like(self.x, horizon)))

    def _stamp(self, mask: Image.Image, colour: Field) -> None:
        self.paint(colour, np.asarray(mask.reduce(2), np.float32) / 255)

    def _mask(self) -> tuple[Image.Image, ImageDraw.ImageDraw]:
        mask = Image.new("L", (2 * self.size[0], 2 * self.size[1]))
        return mask, ImageDraw.Draw(mask)

    def pines(self, line: Field, count: int, height: float, colour: Field) -> None:
        mask, draw = self._mask()
        for x in self.random.random(count):
            tall = height * self.between(0.6, 1.2) * mask.height
            foot = (x * mask.width, float(line[0, int(x * self.size[0])] + self.between(0.01, 0.05)) * mask.height)
            steps = np.linspace(0.06, 0.94, 18)
            sides = [steps * tall * np.tile([0.24, 0.11], 9) * self.random.uniform(0.75, 1.15, 18) for _ in range(2)]
            down = foot[1] - tall + steps.reshape(-1, 2)[:, ::-1].ravel() * tall
            outline = [
                *zip(foot[0] - sides[0], down, strict=True),
                foot,
                *zip((foot[0] + sides[1])[::-1], down[::-1], strict=True),
            ]
            draw.polygon([(foot[0], foot[1] - tall), *outline], 255)
        self._stamp(mask, colour)

    def flowers(self, top: float, count: int, code: str) -> None:
        mask, draw = self._mask()
        for x, nearness in self.random.random((count, 2)):
            y, radius = (top + (1 - top) * nearness**1.7) * mask.height, (0.0015 + 0.008 * nearness**2) * mask.height
            draw.ellipse((x * mask.width - radius, y - radius * 0.7, x * mask.width + radius, y + radius * 0.7), 255)
        self._stamp(mask, self.colour(code))

    def image(self) -> Image.Image:
        return Image.fromarray(self.pixels.clip(0, 255).astype(np.uint8).transpose(1, 2, 0))
