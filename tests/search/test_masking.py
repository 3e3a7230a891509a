import base64

import pytest

from nissist_kb.masking import mask


@pytest.mark.parametrize(
    "text",
    [
        "mysql -u root -phunter22 shop",
        "redis-cli -h cache -a 'hunter22' ping",
        "sshpass -p hunter22 ssh web-1",
        "sqlcmd -S db -U sa -P hunter22 -Q 'SELECT 1'",
        "mongosh -u me -p hunter22",
        'ConvertTo-SecureString -String "hunter22" -AsPlainText -Force',
        "Connect-Store -Password hunter22",
        "ALTER USER me WITH PASSWORD 'hunter22'",
        "<password>hunter22</password>",
        '<add key="Db:Password" value="hunter22"/>',
        '"password" => "hunter22"',
        "Cookie: theme=dark; session=hunter22",
        '{"auths": {"a.example": {"auth": "hunter22aaaaaaaa"}}}',
        "hvs.hunter22" + "a" * 20,
    ],
)
def test_a_password_is_masked_however_its_tool_takes_it(text):
    assert "hunter22" not in mask(text)
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize("kind", ["", "RSA ", "EC ", "OPENSSH "])
def test_a_private_key_is_masked_in_base64(kind):
    encoded = base64.b64encode(f"-----BEGIN {kind}PRIVATE KEY-----\nhunter22".encode()).decode()
    assert mask(f"tls.key: {encoded}") == "tls.key: ***"


@pytest.mark.parametrize(
    "text",
    [
        "mysql -u root -p shop",
        "mysql -h db --port 3306 -p$PASSWORD",
        "kubectl logs mongo -p --tail 5",
        "redis-cli -a <password> ping",
        "Connect-Store -Credential $login -Password (Read-Host)",
        "ALTER USER me WITH PASSWORD '<new password>'",
        "login --token <token> and then </token>",
        "names.map(token => token.text)",
        "tls.crt: " + base64.b64encode(b"-----BEGIN CERTIFICATE-----").decode(),
    ],
)
def test_what_only_stands_where_a_password_would_is_left_alone(text):
    assert mask(text) == text
