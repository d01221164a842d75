import json
from pathlib import Path

SPECIFICATION = Path(__file__).parents[2] / "openapi/openapi.json"
OPERATION_IDS = {
    operation["operationId"]
    for operations in json.loads(SPECIFICATION.read_text())["paths"].values()
    for operation in operations.values()
}
