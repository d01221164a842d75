import pytest

from audit_service.calculators.routes import BIAS_VARIANCE_EXAMPLE, BREAK_EVEN_EXAMPLE


def test_the_calculators_answer_at_once_even_to_a_read_only_key(on_sqlite):
    client = on_sqlite.new_client(read_only=True)
    answer = client.post("/v1/calculators/break-even", json=BREAK_EVEN_EXAMPLE).json()
    assert (answer["ratio"], answer["experiment_pays"]) == (pytest.approx(4), True)
    assert client.post("/v1/calculators/bias-variance", json=BIAS_VARIANCE_EXAMPLE).json()["prefer"] == "om"
