"""Every registered environment keeps the contract and passes the audit."""

import pytest

import verdictgym as vg
from verdictgym.quality.audit import audit

OFFLINE = [spec.id for spec in vg.list_envs() if spec.runs_offline]


@pytest.mark.parametrize("env_id", OFFLINE)
def test_the_environment_keeps_the_contract_and_passes_the_audit(env_id):
    card = audit(env_id, seeds=12)
    assert card.passed, str(card)
