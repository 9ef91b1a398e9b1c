"""The output folder: what a scan writes there, and what it must not lose."""

from pathlib import Path

from ledgertrace.schemes.results import Results
from ledgertrace.workpaper.replace import replace_files
from ledgertrace.workpaper.report import build_report, relative_path


def write_workpaper(results: Results, folder: Path) -> None:
    """Write a scan's files into a folder."""
    paths = {
        name: relative_path(path, folder) for name, path in getattr(results.population, "paths", {}).items() if path
    }
    report = build_report(results, [finding.rows for finding in results.findings], paths)
    replace_files(folder, {"findings.json": report.text().encode()})
