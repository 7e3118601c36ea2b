"""Figures as a JSON file and a plot."""

import math
from pathlib import Path

from matplotlib.figure import Figure as Canvas
from pydantic_core import to_json

from ngm_core.evaluation.run import Figures
from ngm_core.records import Figure

_PER_ROW = 3


def write_report(figures: Figures, folder: Path) -> None:
    """A panel for each metric: lines over k where it was measured at several, and bars where not."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "figures.json").write_bytes(to_json(figures, indent=2))
    panels: dict[str, dict[str, dict[str, Figure]]] = {}
    for preset, by_metric in figures.items():
        for name, figure in by_metric.items():
            metric, _, k = name.partition("@")
            panels.setdefault(metric, {}).setdefault(preset.replace("$", r"\$"), {})[k] = figure
    rows = math.ceil(len(panels) / _PER_ROW)
    canvas = Canvas((4.5 * _PER_ROW, 3.5 * rows), layout="constrained")
    for number, (metric, presets) in enumerate(panels.items(), 1):
        axes = canvas.add_subplot(rows, _PER_ROW, number, title=metric)
        for preset, by_k in presets.items():
            means, lows, highs = ([getattr(each, field) for each in by_k.values()] for field in ("mean", "low", "high"))
            if len(by_k) > 1:
                axes.plot(ks := list(map(int, by_k)), means, marker="o", label=preset)
                axes.fill_between(ks, lows, highs, alpha=0.15)
                axes.set_xlabel("k")
                axes.legend(fontsize="small")
            else:
                axes.barh(preset, means, xerr=[[max(means[0] - lows[0], 0)], [max(highs[0] - means[0], 0)]])
    canvas.savefig(folder / "figures.png", dpi=110)
