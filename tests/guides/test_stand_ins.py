"""However an author leaves room for a value, the code never runs with the stand-in."""

import pytest

from nissist_kb.guides.parameters import find_parameters


def holes(language, code, *prose):
    found = find_parameters(language, code, prose)
    return {p.name: code[slice(*p.spans[0])] for p in found if p.default is None}


@pytest.mark.parametrize(
    "written",
    [
        *("[BeltId]", "[belt id]", "[[belt]]", "%belt%", "%BELT%", "#belt#", "@belt", ":belt", "__BELT__", "$(belt)"),
        *("<<belt>>", "«belt»", "(belt)", "%(belt)s", "${{ belt }}", "{{{belt}}}", "#{belt}", "@@belt@@"),
        *("BELT_ID", "BELT", "belt-id", "beltId", "the belt", "BELT_CODE", "BELT_TAG", "your belt", "id goes here"),
        *("???", "...", "TODO", "CHANGEME", "FILL_ME_IN", "xxx", "BLT-XXXX", "BLT-nnnn", "____", "[Conveyor]"),
    ],
)
def test_a_stand_in_is_replaced_whole(written):
    assert list(holes("kusto", f'Belts | where BeltId == "{written}"').values()) == [written]


@pytest.mark.parametrize(
    "test",
    [
        *('State == "BELT_STOPPED"', 'Reason == "BAD_ID"', 'ErrorCode == "ERROR"', 'Owner == "(none)"', 'Note == ""'),
        *(
            'Line has "[warn]"',
            'Line contains "..."',
            'Fault == "MISSING_NAME"',
            'Belt == "belt-7"',
            "A == _ResourceId",
        ),
    ],
)
def test_a_constant_is_left_alone(test):
    assert holes("kusto", f"Belts | where {test}") == {}


@pytest.mark.parametrize(
    ("language", "code", "expected"),
    [
        ("kusto", 'let belt = ""; // from the ticket\nBelts | where Belt == belt', {"belt": ""}),
        ("kusto", 'let belt = "";\nBelts | where isempty(belt) or Belt == belt', {}),
        ("kusto", 'let belt = "";\nBelts | where Belt contains belt', {}),
        ("kusto", 'Belts\n| where Belt == "b-7" // replace with yours', {"Belt": "b-7"}),
        ("kusto", 'Belts | where Belt == "???" and Yard == "???"', {"Belt": "???", "Yard": "???"}),
        ("kusto", "Belts | where Belt == _belt", {"belt": "_belt"}),
        ("kusto", 'let _belt = "b-7"; Belts | where Belt == _belt', {}),
        ("sql", "SELECT * FROM belts WHERE id = :belt AND note LIKE '%jam%'", {"belt": ":belt"}),
        ("bash", 'BELT=""\nbeltctl show "$BELT"', {"BELT": ""}),
        ("bash", 'out=""\nout+=$(date)\necho "$out"', {}),
        ("bash", "kubectl logs POD -n NS", {"POD": "POD", "NS": "NS"}),
        ("bash", "beltctl show [belt] --yard YARD", {"belt": "[belt]", "YARD": "YARD"}),
        ("bash", "curl -X POST localhost/$(hostname) | tr [a-z] [A-Z]", {}),
        ("powershell", '$old = "10.0.1.10"  # Replace with the current one\nGet-Belt $old', {"old": "10.0.1.10"}),
        ("powershell", '$adapter = "myAdapterName"\nGet-Belt $adapter', {"adapter": "myAdapterName"}),
    ],
)
def test_gaps_in_each_language(language, code, expected):
    assert holes(language, code) == expected


@pytest.mark.parametrize(
    "prose",
    ["Replace `b-7` with the belt.", "Belts look like b-7.", "We use `b-7` as an example.", "Swap b-7 for yours."],
)
def test_the_prose_may_say_that_a_literal_is_a_sample(prose):
    assert holes("kusto", 'Belts | where Belt == "b-7"', prose) == {"Belt": "b-7"}


def test_a_column_in_capitals_is_a_hole_in_a_later_command(read):
    guide = read("# Jam\n\n```kusto\nBelts | project Motor\n```\n\nIf there is one, run `beltctl set MOTOR --to OFF`.")
    assert [parameter.name for parameter in guide.step("beltctl").action.parameters] == ["MOTOR"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *(
            ("@belt", "@motor"),
            ("~belt~", "~motor~"),
            ("#BELT#", "#MOTOR#"),
            (":belt:", ":motor:"),
            ("|belt|", "|motor|"),
        ),
        *(("[Belt ID]", "[Motor ID]"), ("%(belt)s", "%(motor)s"), ("xxBELTxx", "xxMOTORxx"), ("BLT", "A_MOTOR")),
        *(("$1", "<motor>"), ("{0}", "<motor>"), ("b-NNNN", "<motor>")),
    ],
)
def test_later_commands_have_holes_that_are_written_as_the_first_was(read, first, second):
    command = f"sorter swap {first} {second}"
    guide = read(f'# Jam\n\n```kusto\nBelts | where Belt == "{first}"\n```\n\nIf there is one, it is worn. `{command}`')
    found = guide.step("sorter swap").action.parameters
    assert [command[slice(*parameter.spans[0])] for parameter in found] == [first, second]
    assert found[0].name == guide.entry.action.parameters[0].name


def test_a_sample_is_a_sample_wherever_it_recurs(read):
    query = 'let belt = "b-000"; // change me\nBelts | where Belt == belt'
    guide = read(f"# Jam\n\n```kusto\n{query}\n```\n\nIf there is one, run `sorter reset b-000`.")
    assert [(p.name, p.example) for p in guide.step("sorter reset").action.parameters] == [("belt", "b-000")]


def test_a_declared_parameter_is_a_hole():
    code = 'declare query_parameters(belt:string = "BELT-CODE");\nBelts | where Belt == belt'
    assert list(holes("kusto", code).values()) == ["BELT-CODE"]


@pytest.mark.parametrize(
    ("language", "code", "written"),
    [
        ("kusto", "Belts | where Belt == belt_id", "belt_id"),
        ("kusto", 'Belts | where Belt == "..belt.."', "..belt.."),
        ("kusto", 'Belts | where Belt == "BLT-1234"', "BLT-1234"),
        ("sql", "SELECT * FROM belts WHERE belt = ?", "?"),
        ("bash", "kubectl get pods -n $(namespace)", "$(namespace)"),
    ],
)
def test_rarer_stand_ins(language, code, written):
    assert list(holes(language, code).values()) == [written]


def test_a_column_that_the_query_makes_is_no_hole():
    assert holes("kusto", "Belts | extend belt_id = tolower(Name) | where Belt == belt_id") == {}


def test_the_identifier_in_a_first_query_without_holes_gives_way_to_the_incidents(read):
    (parameter,) = read('# Jam\n\n```kusto\nBelts | where Belt == "north-07"\n```').entry.action.parameters
    assert (parameter.column, parameter.default) == ("Belt", "north-07")
