"""Models as JSON data: LightGBM's text format and plain arrays, never pickles."""

from typing import Any

import numpy as np

from decision_audit.models.econml_forest import ExportedForest
from decision_audit.models.model import Ensemble, Model
from decision_audit.models.trees import Trees


def models_to_data(models: dict[str, Model]) -> dict[str, Any]:
    """An ensemble that several models share is written once."""
    ensembles = list(dict.fromkeys(ensemble for model in models.values() for ensemble in model.ensembles))
    return {
        "ensembles": [ensemble.to_data() for ensemble in ensembles],
        "models": {
            name: {
                "constant": model.constant,
                "curves": [[feature, curve.tolist()] for feature, curve in model.curves.items()],
                "ensembles": [[ensembles.index(part), weight] for part, weight in model.ensembles.items()],
            }
            for name, model in models.items()
        },
    }


def models_from_data(data: dict[str, Any]) -> dict[str, Model]:
    ensembles: list[Ensemble] = [
        Trees(part["text"]) if part["kind"] == "lightgbm" else ExportedForest(part["inputs"], part["trees"])
        for part in data["ensembles"]
    ]
    return {
        name: Model(
            model["constant"],
            {feature: np.array(curve) for feature, curve in model["curves"]},
            {ensembles[index]: weight for index, weight in model["ensembles"]},
        )
        for name, model in data["models"].items()
    }
