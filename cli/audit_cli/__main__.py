from audit_cli.main import app

app(prog_name="decision-audit")
