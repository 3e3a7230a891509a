from datetime import UTC, datetime

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nissist_kb.errors import NissistError
from nissist_kb.masking import is_secret_name, mask
from nissist_kernel.agents.quoting import fill
from nissist_kernel.engines.registry import Engines
from nissist_kernel.engines.result import Request
from nissist_kernel.safety.secrets import Vault
from nissist_kernel.settings import load_settings


@pytest.mark.parametrize(
    "text",
    [
        "password=hunter22",
        "export DB_PASSWORD='a hunter22 b'",
        'env: {"clientSecret": "hunter22", "a": 1}',
        r'"{\"api_key\":\"hunter22\"}"',
        "Server=a;Pwd=hunter22;Database=b",
        "AccountName=a;AccountKey=hunter22==;",
        "az login --password hunter22 -u me",
        "docker login -u me -p hunter22",
        "curl -u me:hunter22 https://a.example",
        "Authorization: Bearer hunter22",
        "Authorization: Basic hunter22",
        "postgres://me:hunter22@db.example/a",
        "https://a.example/b?sv=1&sig=hunter22%3D&sp=r",
        "eyJhbGciOiJub25l.eyJhunter22aaa.sig",
        "ghp_hunter22" + "a" * 28,
        "-----BEGIN PRIVATE KEY-----\nhunter22",
        "- name: API_TOKEN\n  value: hunter22",
        "      API_TOKEN:  hunter22",
        "print h'hunter22'",
    ],
)
def test_secrets_are_masked(text):
    assert "hunter22" not in mask(text)
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize(
    "text",
    [
        "secretName: web-tls",
        "kubectl get secret web-tls -n shop",
        "--password <password> --token $TOKEN --secret=${S}",
        "token: expired",
        "password=__secret_DB_PASSWORD__",
        "Traces | where Token == 'a' | summarize tokens = count()",
        "token = credential.get_token(scope)",
        "PWD=/home/me",
        "$password = Read-Host -AsSecureString",
        "--query '{connectionString:connectionString}'",
        "6f3c1072-2739-461c-8aa7-3cfc8ff528a8 sha256:" + "ab" * 32,
        "failed to refresh token: connection refused",
        "SecretId=sec-05 https://a.example:443/@me",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


def test_a_name_of_a_secret_is_not_one():
    assert all(map(is_secret_name, ["client-secret", "adminPassword", "SAS_TOKEN", "API key", "connection string"]))
    assert not any(map(is_secret_name, ["secret-name", "SecretId", "token_count", "PartitionKey", "bypass", "path"]))


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from(["token", "=", ": ", '"', "'", " ", "\n", "a1b2c3", "--", "://", "@", "\\"]), max_size=12)
)
def test_masking_keeps_the_lines(pieces):
    assert mask("".join(pieces)).count("\n") == pieces.count("\n")


@pytest.mark.parametrize("code", ["value = V", "value = 'V'", 'value = r"V"', "value = f'''V'''"])
def test_a_reference_goes_through_quoting_and_comes_out_as_the_value(code):
    vault, secret, scope = Vault(), "a'\"{b}\\\nc", {}
    cell = fill("python", code, [(code.index("V"), code.index("V") + 1, vault.hide("db password", secret))])
    assert "__secret_DB_PASSWORD__" in cell
    exec(vault.reveal("python", cell), scope)
    assert scope["value"] == secret


def test_a_second_value_does_not_change_an_earlier_cell():
    vault = Vault()
    first, second = vault.hide("key", "one-1"), vault.hide("key", "two-2")
    assert vault.reveal("bash", f"echo {first} {second}") == "echo one-1 two-2"


def test_after_a_restart_only_its_own_variable_supplies_a_secret(monkeypatch):
    monkeypatch.setenv("KEY", "not-for-guides")
    with pytest.raises(NissistError, match="NISSIST_SECRET_KEY"):
        Vault().reveal("bash", "echo __secret_KEY__")
    monkeypatch.setenv("NISSIST_SECRET_KEY", "a b c d")
    vault = Vault()
    assert (vault.reveal("bash", "echo __secret_KEY__"), vault.mask("a b c d")) == ("echo 'a b c d'", "***")


def test_a_secret_neither_slips_past_the_proof_nor_shows_in_its_reason(tmp_path):
    engines = Engines(load_settings(tmp_path), {})
    for code, secret in [("kubectl get {} -o yaml", "secrets"), ("rm {}", "hunter  `22` " * 20)]:
        request = Request("bash", code.format(engines.vault.hide("key", secret)), False, datetime.now(UTC))
        proof = engines.prove(request)
        assert (proof.read_only, secret[:7] in proof.reason) == (False, False)


def test_a_preview_is_masked_by_column_key_and_value():
    vault = Vault()
    vault.hide("key", "hunter22")
    table = pd.DataFrame({"Password": ["x"], "Note": ["was hunter22"], "Bag": [{"k": [{"token": "y"}]}], "N": [1]})
    assert list(vault.mask_rows(table)[0]) == ["***", "was ***", {"k": [{"token": "***"}]}, 1]
    assert table["Password"][0] == "x"


def test_the_value_beside_a_secrets_name_is_hidden():
    setting = {"name": "DB_PASSWORD", "value": "hunter22"}
    table = pd.DataFrame([{**setting, "more": [setting]}, {"name": "PORT", "value": "8080", "more": []}])
    hidden = {"name": "DB_PASSWORD", "value": "***"}
    assert Vault().mask_rows(table) == [("DB_PASSWORD", "***", [hidden]), ("PORT", "8080", [])]
