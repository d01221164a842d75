"""The `decision-audit` command. Each subcommand imports what it needs when it runs, so `--help` is quick."""

import typer

from audit_cli import keys, operate

app = typer.Typer(
    help="Audits targeting decisions made from a confounded log and a small experiment.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

OPERATE = "Run the service"
for command in (operate.serve, operate.api, operate.worker, operate.migrate, operate.openapi):
    app.command(rich_help_panel=OPERATE)(command)
app.add_typer(keys.app, name="keys", rich_help_panel=OPERATE)
