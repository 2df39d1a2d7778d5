"""Six kinds of landscape, each different for every number."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from pixhound.common.cores import usable_cores
from pixhound.demo.canvas import Canvas

_DAY_SKIES = (["#2567c4", "#6aa9e6", "#d3e7f5"], ["#3f86d6", "#9cc8ee", "#eef3f2"], ["#1a4fa3", "#4f93dc", "#b9d9f2"])
_DUSK_SKIES = (
    ["#2a2258", "#a83f6b", "#f9742f", "#ffc35a"],
    ["#5b1d22", "#d2451c", "#ff9a24", "#ffd766"],
    ["#1d2f5f", "#6d558f", "#f08a5a", "#ffb84d"],
    ["#8a3410", "#e2701a", "#ffab2e", "#ffdc80"],
)


def _day(canvas: Canvas, horizon: float, cloudiness: float) -> None:
    canvas.sky(_DAY_SKIES[canvas.random.integers(len(_DAY_SKIES))], horizon)
    canvas.clouds("#ffffff", canvas.between(cloudiness - 0.8, cloudiness), horizon)


def _sunset(canvas: Canvas) -> None:
    horizon = canvas.between(0.52, 0.72)
    canvas.sky(_DUSK_SKIES[canvas.random.integers(len(_DUSK_SKIES))], horizon)
    canvas.clouds("#ffab70", canvas.between(0, 0.6), horizon, 14)
    canvas.sun(canvas.between(0.25, 0.75), horizon - canvas.between(0.04, 0.14), "#ffd470")
    canvas.clouds("#47223a", canvas.between(-0.2, 0.7), horizon - 0.08, 12)
    if canvas.between(0, 1) < 0.7:
        canvas.land(canvas.skyline(horizon + 0.01, 0.07, 3), ["#43202f", "#22121f"], depth=0.1)
        canvas.water(horizon, ["#4a2436", "#0f0d1e"], 0.55)
    else:
        for step, code in enumerate(["#84394a", "#4d2237", "#1d1020"]):
            canvas.land(line := canvas.skyline(horizon + 0.1 * step, 0.05, 3), [code, "#170d1b"], depth=0.6)
        canvas.pines(line, 9, 0.25, canvas.colour("#0d0812"))


def _coast(canvas: Canvas) -> None:
    horizon = canvas.between(0.35, 0.5)
    _day(canvas, horizon, 0.8)
    side = canvas.x if canvas.between(0, 1) < 0.5 else 1 - canvas.x
    headland = canvas.skyline(horizon, 0.025, 5) + 0.35 * (side - canvas.between(0.2, 0.45))
    canvas.land(headland, ["#4f7350", "#5d6258"], canvas.noise(30, 24) * 0.13, 0.15)
    canvas.water(horizon, ["#124f8f", "#1583ad", "#35c1c4", "#9be3d2"], 0.1)
    shore = canvas.wave(canvas.between(0.76, 0.88), 0.04) + 0.14 * (side - 0.5)
    surf = np.exp(-np.abs(canvas.y - shore) * 24) + 0.55 * np.exp(-np.abs(canvas.y - shore + 0.13) * 45)
    canvas.paint(canvas.colour("#ffffff"), surf * (0.95 + 0.55 * canvas.noise(16, 40)))
    canvas.land(shore + 0.012, ["#c3ab84", "#ead7ad", "#efdfba"], canvas.noise(40, 70, 3) * 0.022, 0.22)


def _forest(canvas: Canvas) -> None:
    top = canvas.between(0.08, 0.3)
    canvas.sky(["#9cc6de", "#e9f1d8"], top + 0.2)
    far, near = canvas.colour("#7fae7a"), canvas.colour(["#17401c", "#28501a", "#123d28"][canvas.random.integers(3)])
    for step in range(6):
        line = canvas.skyline(top + (1.02 - top) * (step / 5) ** 1.25, 0.05, 2)
        needles = (far + (near - far) * (step / 5) ** 0.7) * (1 + canvas.noise(70, 70, 3) * (0.03 + 0.025 * step))
        canvas.paint(needles, canvas.below(line))
        canvas.pines(line, 90 - 15 * step, 0.08 + 0.085 * step, needles)
        canvas.paint(canvas.colour("#b5d08a"), np.exp(-(((canvas.y - line) * 7) ** 2)) * 0.3 * (step < 5))


def _snow(canvas: Canvas) -> None:
    level = canvas.between(0.3, 0.42)
    _day(canvas, level + 0.25, 0.3)
    for step in range(2):
        line = canvas.skyline(level + 0.17 * step, 0.17 - 0.06 * step, 4, 0.48)
        relief = canvas.noise(9, 5, 6)
        shade = (np.gradient(relief, axis=1) * canvas.size[0] * 0.05).clip(0, 1)
        canvas.land(line, ["#ffffff", "#dce8f6"])
        canvas.paint(canvas.colour("#8aa5cc"), canvas.below(line) * shade * 0.8)
        canvas.paint(
            canvas.colour("#454b5a"), canvas.below(line + 0.015) * (canvas.noise(16, 12, 5) - 0.75).clip(0, 0.45) * 2
        )
    canvas.land(
        field := canvas.wave(canvas.between(0.72, 0.82), 0.04), ["#fbfdff", "#cfdef2"], canvas.noise(5, 20) * 0.015
    )
    canvas.pines(
        field, int(canvas.between(3, 16)), 0.17, canvas.colour("#1b3634") * (1 + canvas.noise(60, 60, 2).clip(0))
    )


def _desert(canvas: Canvas) -> None:
    horizon = canvas.between(0.3, 0.48)
    _day(canvas, horizon + 0.1, -0.3)
    light, dark = [("#efb66b", "#a5622f"), ("#e89548", "#8f4420"), ("#ecca92", "#ad7c48")][canvas.random.integers(3)]
    for step in range(4):
        crest = canvas.wave(horizon + (0.88 - horizon) * (step / 3) ** 1.3, 0.025 + 0.018 * step)
        ripples = np.sin((canvas.y - crest) * (420 - 70 * step) + canvas.noise(8, 6, 3) * 3) * 0.012 * step
        canvas.land(crest, [light, light, dark], ripples + canvas.noise(4, 8) * 0.02, 0.7)
        edge = canvas.between(0.2, 0.8) + 0.12 * np.sin((canvas.y - crest) * 14) + (canvas.y - crest)
        canvas.paint(
            canvas.colour(dark),
            canvas.below(crest) * ((canvas.x - edge) * 90).clip(0, 1) * np.exp((edge - canvas.x) * 3).clip(0, 1) * 0.8,
        )


def _meadow(canvas: Canvas) -> None:
    horizon = canvas.between(0.38, 0.55)
    _day(canvas, horizon, 1.1)
    canvas.land(canvas.skyline(horizon - 0.03, 0.05, 3, 0.4), ["#7e9fb8", "#9dbcb4"], depth=0.15)
    canvas.land(hill := canvas.wave(horizon + 0.03, 0.025), ["#7fa850", "#5c9238"], canvas.noise(8, 30) * 0.05, 0.2)
    canvas.pines(hill, int(canvas.between(4, 30)), 0.06, canvas.colour("#27502a"))
    blades = canvas.noise(130, 40, 3) * (canvas.y - horizon).clip(0) * 0.4 + canvas.noise(5, 14) * 0.06
    canvas.land(canvas.wave(horizon + 0.13, 0.03), ["#8dba45", "#4f8f26", "#2f6a1b"], blades, 0.5)
    for code in canvas.random.choice(["#e3261d", "#ffd91f", "#ffffff", "#9a5fd6"], 2):
        canvas.flowers(horizon + 0.2, int(canvas.between(100, 700)), code)


KINDS = {"sunset": _sunset, "coast": _coast, "forest": _forest, "snow": _snow, "desert": _desert, "meadow": _meadow}


def draw(kind: str, number: int, size: tuple[int, int] = (600, 400)) -> Image.Image:
    canvas = Canvas(size, np.random.default_rng([list(KINDS).index(kind), number]))
    KINDS[kind](canvas)
    return canvas.image()


def draw_folder(folder: Path, each: int, size: tuple[int, int] = (600, 400)) -> list[Path]:
    """Save that many of each kind as `kind/kind-01.jpg`, keeping any that are there."""

    def save(kind: str, number: int) -> Path:
        path = folder / kind / f"{kind}-{number:02}.jpg"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draw(kind, number, size).save(path, quality=90)
        return path

    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(lambda which: save(*which), [(kind, n) for kind in KINDS for n in range(1, each + 1)]))
