"""A benchmark's results: tables to print, and charts to draw."""

import os
import platform
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pixhound
from pixhound.common.cores import usable_cores
from pixhound.common.files import replacing
from pixhound.errors import UsageError

Row = dict[str, Any]


@dataclass
class Chart:
    """Lines through (xs, ys), or bars when the xs are names."""

    title: str
    x_label: str
    y_label: str
    series: dict[str, tuple[list[Any], list[float]]]
    logarithmic: bool = False


@dataclass
class Results:
    tables: dict[str, list[Row]] = field(default_factory=dict)
    charts: list[Chart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return {
            "machine": machine(),
            "tables": self.tables,
            "charts": list(map(vars, self.charts)),
            "notes": self.notes,
        }

    def plot(self, file: Path) -> None:
        from matplotlib.figure import Figure

        if (kind := file.suffix.lower().lstrip(".")) not in ("png", "svg", "pdf"):
            raise UsageError("a plot is a .png, .svg or .pdf file")
        figure = Figure((6.5 * len(self.charts), 4.6), layout="constrained")
        for axes, chart in zip(figure.subplots(1, len(self.charts), squeeze=False)[0], self.charts, strict=True):
            _draw(axes, chart)
        with replacing(file) as binary:
            figure.savefig(binary, format=kind, dpi=110)


def bars(title: str, rows: list[Row], name: str, columns: list[str], unit: str, logarithmic: bool = False) -> Chart:
    series = {column: ([row[name] for row in rows], [row.get(column) or 0.0 for row in rows]) for column in columns}
    return Chart(title, unit, "", series, logarithmic)


def _draw(axes: Any, chart: Chart) -> None:
    for number, (name, (xs, ys)) in enumerate(chart.series.items()):
        if isinstance(xs[0], str):
            height = 0.8 / len(chart.series)
            axes.barh([at - 0.4 + (number + 0.5) * height for at in range(len(xs))], ys, height, label=name)
            axes.set_yticks(range(len(xs)), [x.replace("$", r"\$") for x in xs])
            axes.yaxis.set_inverted(True)
        else:
            axes.plot(xs, ys, "--" if number >= 10 else "-", marker=".", label=name)  # the colours repeat after ten
            axes.set_yscale("log" if chart.logarithmic else "linear")
    axes.set(
        title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label, xscale="log" if chart.logarithmic else "linear"
    )
    axes.grid(alpha=0.3)
    axes.set_axisbelow(True)
    axes.legend(fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3, frameon=False)


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines() if os.path.exists("/proc/cpuinfo") else []
    processor = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    return f"pixhound {pixhound.__version__}, Python {platform.python_version()}, {processor}, {usable_cores()} cores"


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.3f}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
