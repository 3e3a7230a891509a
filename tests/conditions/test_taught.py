import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nissist_kb.conditions.split import find_branches
from nissist_kb.conditions.taught import read_condition, teach, with_taught, write_condition
from nissist_kb.errors import NissistError
from nissist_kernel.engines.result import Result
from nissist_kernel.matching.evaluate import match
from nissist_kernel.matching.propose import propose

VAGUE = "If you think it is too far behind, reseed it. If you feel that it will recover, wait."
REPLICAS = (
    "Host,LagSeconds,Max Lag,Status,Seen,Ok | a,3,10,Running,2026-03-10T11:00:00Z,true"
    " | b,50,10,Failed,2026-03-10T11:50:00Z,false | c,9,30,Running,2026-03-10T11:55:00Z,true"
)
FORMS = {
    "max(LagSeconds) >= 30": True,
    "rows == 0": False,
    'rows > 2 and not any(Status == "Failed")': False,
    "all(LagSeconds < 1m)": True,
    'count(Status != "Running") == 1': True,
    "share(LagSeconds > 10) > 50%": False,
    'avg(LagSeconds where Status == "Running") < 7': True,
    "any(LagSeconds > 2 * `Max Lag`)": True,
    'latest(Status) == "Running"': True,
    'top(Status) == "Failed"': False,
    "distinct(Status) == 2": True,
    "spike(LagSeconds)": True,
    "concentrated(LagSeconds, Host)": True,
    'contains("Failed")': True,
    'any(Status contains "fail")': True,
    "min(age(Seen)) < 10m": True,
    "none(Status is empty)": True,
    "any(Ok == false)": True,
    'any(~"lag" > 30s)': True,
    "(rows > 9 or rows == 3) and sum(LagSeconds) == 62": True,
    "LagSeconds > 10": None,
    "max(Lag) > 1": None,
    "max(Status) > 1": None,
}


@pytest.mark.parametrize(("text", "holds"), FORMS.items())
def test_the_short_form_reads_evaluates_and_writes_back(bench, tmp_path, text, holds):
    assert write_condition(read_condition(text)) == text
    teach(tmp_path / "taught.toml", bench.node(VAGUE), 0, text)
    node = with_taught(bench.node(VAGUE), tmp_path / "taught.toml")
    decision = match(node, bench.table(REPLICAS), bench.now)
    assert decision.judgements[0].holds is holds
    assert decision.taken == (0 if holds else None)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "column's name"),
        ("max(Lag >= 30", r"expected `\)`"),
        ("mean(Lag) > 3", "a function such as"),
        ("Lag > 3 parsecs", "found `parsecs`"),
        ('Lag > "x"', "== or !="),
        ("share(Lag > 3) > 2", "a percentage"),
        ("(" * 99, "fewer brackets"),
        ("x" * 2000, "at most"),
    ],
)
def test_a_mistake_is_explained(text, said):
    with pytest.raises(NissistError, match=said):
        read_condition(text)


PIECES = [
    "Lag",
    "`a b`",
    "rows",
    "max",
    "any",
    "count",
    "age",
    "(",
    ")",
    ">",
    "==",
    "!=",
    "3",
    "2.5m",
    "9%",
    '"x\\"y"',
    "and",
    "or",
    "not",
    "where",
    "is empty",
    "*",
    "~",
]
tests = st.sampled_from(
    ["Lag > 3", 'S == "a\\\\b"', "A <= 0.5 * B", "age(T) > 90s", "`x y` is not empty", "V >= v1.2.3"]
)
claims = (
    st.builds("{}({})".format, st.sampled_from(["any", "all", "most"]), tests) | tests | st.sampled_from(list(FORMS))
)
conditions = st.recursive(
    claims,
    lambda inner: st.builds("({}) {} ({})".format, inner, st.sampled_from(["and", "or", "and not"]), inner),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(conditions | st.lists(st.sampled_from(PIECES), max_size=9).map(" ".join))
def test_whatever_can_be_read_survives_being_written(text):
    try:
        condition = read_condition(text)
    except NissistError:
        return
    assert read_condition(write_condition(condition)) == condition


def test_a_lesson_lapses_when_its_sentence_changes(bench, tmp_path):
    file = tmp_path / "team" / "taught.toml"
    teach(file, bench.node(VAGUE), 0, "max(LagSeconds) >= 30")
    assert with_taught(bench.node(VAGUE.replace("wait", "relax")), file).branches[0].condition
    assert with_taught(bench.node(VAGUE.replace("too far", "a little")), file).branches[0].condition is None


@pytest.mark.parametrize(
    ("sentence", "origin"), [("If lag is over 30 s, reseed", "taught"), ("If lag is over 30 s today", "grammar")]
)
def test_a_lesson_outlives_a_change_in_where_its_outcome_is_cut(bench, tmp_path, sentence, origin):
    file = tmp_path / "t.toml"
    file.write_text(
        f'[[taught]]\nguide = "team/guide.md"\nstep = "Check"\nsentence = "{sentence}"\ncondition = "rows > 0"'
    )
    assert with_taught(bench.node("If lag is over 30 s, reseed it."), file).branches[0].condition.origin == origin


@pytest.mark.parametrize(
    ("step", "origin"),
    [("Then look at the lag", "taught"), ("Compare replicas", "grammar"), ("The standby's position", "grammar")],
)
def test_a_lesson_outlives_a_change_in_how_its_step_is_titled(bench, tmp_path, step, origin):
    file, node = tmp_path / "t.toml", bench.node("If lag is over 30 s, reseed it.")
    node = node.model_copy(update={"action": node.action.model_copy(update={"text": "Then look at the lag:"})})
    entry = f'guide = "team/guide.md"\nstep = "{step}"\nsentence = "If lag is over 30 s"\ncondition = "rows > 0"'
    file.write_text(f"[[taught]]\n{entry}")
    standby = node.action.model_copy(update={"text": "Read the standby's position:"})
    other = node.model_copy(update={"id": "other", "intent": "Compare replicas", "action": standby})
    assert with_taught(node, file, lambda: [node, other]).branches[0].condition.origin == origin


def test_a_lesson_for_if_not_lapses_with_the_words_it_denies(bench, tmp_path):
    passage = "If lag is over 30 s, reseed it. If not, wait."
    teach(tmp_path / "t.toml", bench.node(passage), 1, "LagSeconds <= 30")
    assert (
        with_taught(bench.node(passage.replace("30", "60")), tmp_path / "t.toml").branches[1].condition.origin
        == "grammar"
    )


def test_teaching_again_wins_and_keeps_the_teams_comments(bench, tmp_path):
    file, node = tmp_path / "taught.toml", bench.node(VAGUE)
    file.write_text("# reviewed by the team")
    for text in ("rows == 0", "rows > 0"):
        teach(file, node, 0, text)
    assert write_condition(with_taught(node, file).branches[0].condition) == "rows > 0"
    assert file.read_text().startswith("# reviewed by the team\n")


@pytest.mark.parametrize("content", ["[[taught", "taught = 3", '[[taught]]\nguide = "g.md"'])
def test_a_broken_file_is_named_and_left_alone(bench, tmp_path, content):
    file = tmp_path / "taught.toml"
    file.write_text(content)
    with pytest.raises(NissistError, match=r"taught\.toml"):
        teach(file, bench.node(VAGUE), 0, "rows == 0")
    assert file.read_text() == content


@pytest.mark.parametrize(
    "passage",
    [
        "- If it feels slow, reseed it. <!-- nissist: max(LagSeconds) >= 30 -->\n- Otherwise wait.",
        "<!-- nissist: max(LagSeconds) >= 30 -->\nIf it feels slow, reseed it.\n\nOtherwise wait.",
        "A sluggish replica wants us to reseed it. <!-- nissist: max(LagSeconds) >= 30 -->\n\nOtherwise wait.",
    ],
)
def test_an_author_can_write_the_condition_beside_the_branch(bench, passage):
    assert bench.decide(passage, REPLICAS).taken == 0
    assert "<!--" not in bench.node(passage).branches[0].consequence


def test_an_authors_mistake_leaves_the_branch_to_a_person():
    (found,) = find_branches("If lag is over 30 s, reseed it. <!-- nissist: max(Lag >= 30 -->")
    assert found.branch.condition.kind == "unknown"


@pytest.mark.parametrize(
    ("passage", "branch", "result", "expected"),
    [
        (
            "If the wobble is 30 s or more, reseed it. Otherwise wait.",
            0,
            "Host,LagSeconds | a,3 | b,50",
            "max(LagSeconds) >= 30s",
        ),
        ("If the wobble is 30 s or more, reseed it. Otherwise wait.", 1, "Host,LagSeconds | a,3", "LagSeconds < 30s"),
        (VAGUE, 0, REPLICAS, 'any(Status == "Failed")'),
        (VAGUE, 1, "Host", "rows == 0"),
        (VAGUE, 0, Result(text="starting up\nreplay stalled"), 'contains("replay stalled")'),
    ],
)
def test_a_proposal_is_true_of_the_result_and_keeps_the_guides_numbers(bench, passage, branch, result, expected):
    assert propose(bench.node(passage), branch, bench.table(result) if isinstance(result, str) else result) == expected
