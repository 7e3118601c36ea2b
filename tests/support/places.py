"""Folders and files of the project."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
ARCHIVES = sorted(ROOT.glob("tests/released/format-*.tar.xz"))
