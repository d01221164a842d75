"""The project's series, and one series' page."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from audit_cli.commands.options import AsJson, ReportFile
from audit_cli.connection import LOCAL_DIR, LocalDir, Url, connect
from audit_cli.failure import misuse
from audit_cli.outputs import check_output, unused
from audit_cli.terminal import say, say_json, say_line, say_table


def series(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Without one, the series are listed.")] = None,
    report: ReportFile = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: LocalDir = LOCAL_DIR,
) -> None:
    """List the series, or write one's page: value, verdict and promises over time."""
    if name is None:
        if report:
            raise misuse("--report needs a series' NAME.")
        _list(as_json, url, data_dir)
        return
    check_output(report := report or unused("series.html"))
    with connect(url, data_dir, runs_jobs=False) as client:
        client.download(f"/v1/series/{quote(name, safe='')}/report", report)
        audits = client.read(f"/v1/series/{quote(name, safe='')}", limit=200)["items"]
    if as_json:
        say_json({"name": name, "report": str(report), "audits": audits})
        return
    say(audits[0]["verdict"]["headline"], "bold")
    if followed := next((each["follow_up"] for each in audits if each["follow_up"]), None):
        say(followed["summary"])
    say_line(f"Report: {report}")


def _list(as_json: bool, url: str | None, data_dir: Path) -> None:
    from audit_cli.summaries import minute

    with connect(url, data_dir, runs_jobs=False) as client:
        found = (page := client.read("/v1/series", limit=200))["items"]
        while page["next_cursor"]:
            found += (page := client.read("/v1/series", limit=200, cursor=page["next_cursor"]))["items"]
    if as_json:
        say_json(found)
        return
    rows = [
        [each["name"], f"{each['audits']:,}", minute(each["updated_at"]), each["standing"]["deploy"] or "nothing"]
        for each in found
    ]
    say_table(["Series", "Audits", "Latest", "Recommends"], rows, numeric=[1])
