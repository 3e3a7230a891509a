"""Any string survives as a literal, as judged by the real bash, Python and KQL engine."""

import shutil
import subprocess
from datetime import UTC, datetime

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nissist_kernel.agents.quoting import Unquotable, fill
from nissist_kernel.engines.embedded.database import Database

PIECES = [*"'\"\\`$ \n\r\t{}()[];|&<>#*?!~%=-@é😀a1", "'''", "```", "$(x)", "//", "EOF", "\\n", "\\u0041", "\u2028"]
TEXT = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8", min_codepoint=2), max_size=8).map("".join)
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=40)


def filled(language, code, value):
    start = code.index("<v>")
    return fill(language, code, [(start, start + 3, value)])


@pytest.fixture(scope="module")
def kusto(tmp_path_factory):
    return Database(tmp_path_factory.mktemp("empty"))


@pytest.mark.parametrize(
    "around", ["'a{}z'", '"a{}z"', "@'a{}z'", '@"a{}z"', "h'a{}z'", "```a{}z```", "strcat('a', {}, 'z')"]
)
@SEEDED
@given(value=TEXT)
def test_kql(kusto, around, value):
    value = f"{value}_" if around.startswith("strcat") else value  # alone, 1 or 1h would be a number or a timespan
    code = filled("kusto", f"print x = {around.format('<v>')} // it's", value)
    assert kusto.query(code, datetime.now(UTC)).tables[0]["x"][0] == f"a{value}z"


@pytest.mark.parametrize(
    "around", ["'a{}z'", '"a{}z"', "'''a{}z'''", "r'a{}z'", 'f"a{}z"', "rf'a{}z'", "b'a{}z'.decode()", "f'a%sz' % {}"]
)
@SEEDED
@given(value=TEXT)
def test_python(around, value):
    assert eval(filled("python", f"{around.format('<v>')}  # it's", value)) == f"a{value}z"


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    "code",
    [
        "printf %s a<v>z # it's",
        "printf %s 'a<v>z'",
        'printf %s "a<v>z"',
        "printf %s $'a<v>z'",
        'x=a; printf %s "$x<v>z"',
        'x=a<v>z; printf %s "$x"',
        "printf %s \"$(printf %s 'a<v>z')\"",
        'read -r x <<EOF\na<v>z\nEOF\nprintf %s "$x"',
        "read -r x <<'EOF'\na<v>z\nEOF\nprintf %s \"$x\"",
    ],
)
@SEEDED
@given(value=TEXT)
@example(value="'; echo no; '")
def test_bash(code, value):
    if "EOF" in code:
        value = value.replace("\n", "").replace("\r", "")
    run = subprocess.run(
        [shutil.which("bash"), "-c", filled("bash", code, value)], capture_output=True, env={"PATH": "/none"}
    )
    assert run.stdout.decode() == f"a{value}z"


@pytest.mark.parametrize(
    ("language", "code", "value", "expected"),
    [
        ("kusto", "T | where a == <v>", "web-1", 'T | where a == "web-1"'),
        ("kusto", "T | take <v>", "5", "T | take 5"),
        ("kusto", "T | where a has <v>", "5", 'T | where a has "5"'),
        ("kusto", "T | where a == <v>", "007", 'T | where a == "007"'),
        ("kusto", "T | where t > ago(<v>h)", "2", "T | where t > ago(2h)"),
        ("kusto", "let t = <v>;", "2026-04-15T12:00:00Z", "let t = datetime(2026-04-15T12:00:00Z);"),
        ("kusto", "print datetime(<v>)", "2026-04-15 12:00", "print datetime(2026-04-15 12:00)"),
        ("kusto", "<v> | take 1", "Calls", "Calls | take 1"),
        ("kusto", "<v> | take 1", "T | evaluate x()", '["T | evaluate x()"] | take 1'),
        ("kusto", "T // <v>", "a\n.drop", "T // a .drop"),
        ("kusto", r"print 'CORP\<v>'", "nina", r"print 'CORP\\nina'"),
        ("bash", "kubectl logs <v>", "web-1", "kubectl logs web-1"),
        ("bash", "kubectl logs --tail=<v>", "-1", "kubectl logs --tail=-1"),
        ("bash", "ssh a 'df <v>'", "/var/log", "ssh a 'df /var/log'"),
        ("bash", "kubectl get pod -l app=<v>", "a b", "kubectl get pod -l app='a b'"),
        ("python", "n = <v>", "5", "n = 5"),
        ("powershell", "Get-VM -Name <v>", "it’s; x", "Get-VM -Name 'it’’s; x'"),
        ("powershell", "$name = <v>", "Stop-Computer", "$name = 'Stop-Computer'"),
        ("powershell", 'echo "<v>"', '$(x)"', 'echo "`$(x)`""'),
        ("sql", "SELECT * FROM <v>", "dbo.Jobs", "SELECT * FROM dbo.Jobs"),
        ("sql", "SELECT 1 WHERE a = '<v>'", "o'b", "SELECT 1 WHERE a = 'o''b'"),
        ("promql", 'up{job="<v>"}', "a b", 'up{job="a b"}'),
    ],
)
def test_a_value_takes_the_form_that_its_place_needs(language, code, value, expected):
    assert filled(language, code, value) == expected


@pytest.mark.parametrize(
    ("language", "code", "value"),
    [
        ("bash", "kubectl delete pod <v>", "--all"),
        ("bash", "kubectl delete pod '<v>'", "--all"),
        ("bash", 'kubectl delete pod "<v>"', "-A"),
        ("bash", "kubectl delete pod <v>-A", ""),
        ("bash", "echo <v>", "a\0b"),
        ("bash", "echo $((<v> + 1))", "a[$(x)]"),
        ("bash", "[[ <v> -gt 1 ]]", "a[$(x)]"),
        ("bash", "echo `echo <v>`", "a`x"),
        ("bash", "sh -c 'echo <v>'", "a; x"),
        ("bash", "ssh host echo <v>", "a; x"),
        ("bash", "echo <v> | bash", "a; x"),
        ("bash", "jq 'select(.a == \"<v>\")'", 'a") | env'),
        ("bash", "cat <<EOF\n<v>\nEOF", "EOF"),
        ("bash", "cat <<EOF\n<v>\nEOF", "a\nEOF\nx"),
        ("kusto", "print datetime(<v>)", "2026) | evaluate x("),
        ("kusto", "Logs_<v> | take 1", "a | take 2"),
        ("python", "f'{<v>}'", "exit()"),
        ("powershell", "Stop-VM <v>", "-Force"),
        ("sql", "SELECT * FROM <v>", "a; DROP TABLE b"),
        ("promql", 'up{job="<v>"}', 'a"}'),
    ],
)
def test_what_cannot_stay_a_value_is_refused(language, code, value):
    with pytest.raises(Unquotable) as raised:
        filled(language, code, value)
    assert code[slice(*raised.value.span)] == "<v>"


def test_a_sample_string_stays_a_string():
    assert fill("kusto", 'let a = "x";', [(8, 11, "5")]) == 'let a = "5";'
