import pytest

from nissist_kb.guides.parameters import find_parameters


def holes(language, code):
    return {p.name: [code[start:end] for start, end in p.spans] for p in find_parameters(language, code)}


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("<pod>", "pod"),
        ("<name of the pod>", "name of the pod"),
        ("$POD", "POD"),
        ("${POD}", "POD"),
        ("{pod}", "pod"),
        ("{{ pod }}", "pod"),
        ("{{ $labels.pod }}", "pod"),
        ("YOUR_POD", "YOUR_POD"),
        ("POD_HERE", "POD_HERE"),
        ("[POD]", "POD"),
        ("__POD__", "POD"),
        ("%POD%", "POD"),
        ("xxx", "pod"),
    ],
)
@pytest.mark.parametrize(("language", "code"), [("bash", "oc logs -c a --pod %s"), ("kusto", "T | where pod == '%s'")])
def test_every_spelling_is_a_parameter(spelling, name, language, code):
    assert holes(language, code % spelling) == {name: [spelling]}
    assert find_parameters(language, code % spelling)[0].column == "pod"


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("bash", "oc get pods -o jsonpath='{range .items[*]}{.metadata.name}{end}'"),
        ("bash", "oc get pods -o go-template='{{ .status }}'"),
        ("bash", """oc patch pdb a -p '{"spec":{"min":0}}'"""),
        ("bash", "sort <in.txt >out.txt 2>&1"),
        ("bash", "ps | awk '{print $NF}' | xargs -I{} echo {}"),
        ("bash", "curl -w '%{http_code}' $HOME  # <not this>"),
        ("bash", 'POD=$(oc get pod); for n in a b; do echo "$POD $n"; done'),
        ("bash", "az vm list --query '[].{name}'"),
        ("kusto", "T | where a<b and c>d | join (U) on $left.a == $right.b"),
        ("kusto", "let f = (x:int) {x}; let id = 'RT0001'; let t = T; t | extend d = dynamic({'a': 1})"),
        ("python", 'print(f"{hours} left", "{}".format(1))'),
        ("powershell", "$d = Get-Disk; $d | ? { $_.Size -gt 0 -and $true }; $env:TEMP"),
        ("promql", 'up{job="web"} < 1'),
    ],
)
def test_a_languages_own_syntax_is_no_parameter(language, code):
    assert holes(language, code) == {}


def test_a_sample_value_is_a_parameter_that_covers_only_the_value():
    code = 'let AppName = "ca-shop";\nT | where App_s == AppName'
    code += " and ts between (datetime(2020-01-01) .. datetime(2020-01-02))"
    found = [(p.name, p.kind, p.column, p.example, p.default) for p in find_parameters("kusto", code)]
    assert found == [
        ("AppName", "text", "App_s", "ca-shop", None),
        ("start", "time", "ts", "2020-01-01", None),
        ("end", "time", "ts", "2020-01-02", None),
    ]
    assert holes("kusto", code)["AppName"] == ["ca-shop"]


def test_a_made_up_name_is_a_sample():
    assert holes("bash", "az aks show --name myCluster --output table") == {"name": ["myCluster"]}


def test_parameters_are_typed():
    code = "T | where ts > ago(<window>) and ts < datetime(<until>) | take <rows>"
    assert [p.kind for p in find_parameters("kusto", code)] == ["duration", "time", "number"]


def test_a_block_that_only_assigns_is_no_step_and_gives_examples_and_defaults(read):
    guide = read("""
        # A

        ```bash
        RG="rg-shop"  # the resource group
        PORT=8080
        ```

        ```bash
        IP=$(az vm list-ip-addresses -g $RG --port $PORT)
        ```

        ```bash
        ping $IP
        ```
    """)
    found = [(p.name, p.example, p.default, p.description) for p in guide.entry.action.parameters]
    assert found == [("RG", "rg-shop", None, "the resource group"), ("PORT", "", "8080", "")]
    assert guide.step("ping").action.parameters == ()


def test_a_parameter_has_the_guides_description_and_example(read):
    guide = read(
        "# A\n\nReplace `<pool>` with the sending pool. Pools look like `txn-3`.\n\n```bash\nmailctl get <pool>\n```"
    )
    (pool,) = guide.entry.action.parameters
    assert (pool.description, pool.example) == ("Replace <pool> with the sending pool.", "txn-3")
