import json
import re
import subprocess
import sys
from pathlib import Path

from audit_service.app import specification

ROOT = Path(__file__).parents[2]


def test_the_committed_specification_is_current():
    committed = (ROOT / "openapi" / "openapi.json").read_text(encoding="utf-8")
    is_current = json.loads(committed) == json.loads(specification())
    assert is_current, "run: decision-audit openapi > openapi/openapi.json"


def test_every_operation_has_an_id_a_description_and_problem_documents():
    operations = [each for path in json.loads(specification())["paths"].values() for each in path.values()]
    assert len({operation["operationId"] for operation in operations}) == len(operations)
    for operation in operations:
        assert re.fullmatch(r"[a-z_]+", operation["operationId"]) and operation["description"]
        errors = [reply for status, reply in operation["responses"].items() if status >= "400"]
        assert all(list(reply["content"]) == ["application/problem+json"] for reply in errors)


def test_the_api_process_loads_no_model_library():
    check = "import sys, audit_service.app; sys.exit(bool({'lightgbm', 'econml', 'pandas'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
