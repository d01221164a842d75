"""The paper's experiments, on the user's data."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from audit_cli.commands.options import AsJson, ReportFile
from audit_cli.connection import LOCAL_DIR, LocalDir, Url, connect
from audit_cli.failure import misuse
from audit_cli.flags import shared
from audit_cli.flags.shared import listing, row_filter
from audit_cli.flags.table import Flag, Flags, with_flags, within
from audit_cli.flags.values import count
from audit_cli.outputs import check_output, unused
from audit_cli.request import RequestFile, checked, read_request
from audit_cli.sources import Source
from audit_cli.terminal import say_json, say_line

column = partial(Flag, takes="COLUMN")

SELECTION = [
    column("--confounder", "confounder", help="Selects the log's rows. No model sees it."),
    listing("--strengths", "strengths", "A,B", "The shares of rows that selection removes."),
    Flag("--experiment-size", "experiment_size", "N", "Rows that stay randomized.", count),
    Flag("--splits", "splits", "N", "Random splits to average over."),
    row_filter("--where", "experimental.where", help="Keep rows such as 'age >= 30'. Repeatable."),
    *shared.EXPERIMENT,
    *shared.POLICY,
]
POTENTIAL_OUTCOMES = [
    column("--untreated-outcome", "columns.untreated_outcome", help="Each person's outcome if untreated."),
    column("--treated-outcome", "columns.treated_outcome", help="Each person's outcome if treated."),
    column("--data-set", "columns.data_set", help="Rows that share it form one data set."),
    listing("--biases", "biases", "A,B", "Added to the log, as multiples of the average effect."),
    listing("--experiment-sizes", "experiment_sizes", "A,B", "The sizes to try."),
]
FLAGS = {
    "Columns": within("design", shared.COLUMNS),
    "Confounding a real experiment": within("design", SELECTION),
    "Where both outcomes are known": within("design", POTENTIAL_OUTCOMES),
    "Fitting": shared.FITTING,
    **shared.READING_PANEL,
}


@with_flags(FLAGS)
def study(
    flags: Flags,
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="The table to study.")] = None,
    request_file: RequestFile = None,
    report: ReportFile = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: LocalDir = LOCAL_DIR,
) -> None:
    """Find out how much confounding a model fitted on a log can bear, on your own data."""
    from decision_audit.schema.study import StudyRequest

    request = flags.without("options").over(read_request(request_file))
    if not (source := Source.take(request, file, flags, request_file)):
        raise misuse("Name the file to study. See `decision-audit study --help`.")
    if not isinstance(design := request.get("design"), dict) or "kind" not in design:
        given = {flag.name for flag in flags.given}
        if ("--confounder" in given) == bool(given & {"--untreated-outcome", "--treated-outcome"}):
            raise misuse("Give either --confounder, or --untreated-outcome and --treated-outcome.")
        request["design"].setdefault("columns", {})
        request["design"]["kind"] = "selection" if "--confounder" in given else "potential_outcomes"
    request = checked(StudyRequest, request, flags)
    check_output(report or unused("study.html"), [request_file, source.file])
    with connect(url, data_dir) as client:
        job = client.run("/v1/studies", request | {"dataset_id": source.send(client)}, "study")
        document = client.collect("studies", job["id"], report or unused("study.html"))
    if as_json:
        say_json(document)
    else:
        from audit_cli.summaries import show_study

        show_study(document, flags.reword)
        say_line(f"Report: {document['report']}")
