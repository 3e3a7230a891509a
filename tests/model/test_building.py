"""What a model does at build time, through the command line."""

import json

import pytest
from support import nonsense
from support.model_server import Status
from typer.testing import CliRunner

import nissist_kb
from nissist_kb.conditions.taught import teach
from nissist_kernel.frontends.cli import app
from nissist_kernel.frontends.views import story
from nissist_kernel.loop import commands as do
from nissist_kernel.record.events import Noticed
from nissist_kernel.safety.approval import Grant
from nissist_kernel.settings import load_settings
from nissist_widgets.render import as_bundle

PROSE = "Werte jenseits von 50 verlangen *frischen* Tee und alle anderen ein Nickerchen."
GUIDE = f"# Conveyor queue\n\n## Look\n\n```kusto\nQueues | project Depth\n```\n\n{PROSE}\n"


def outcome(words, consequence, condition=None, **parts):
    empty = {"next_step": None, "command": None, "next_task": None}
    return empty | {"outcome": [words], "consequence": consequence, "condition": condition} | parts


OUTCOMES = [
    outcome("jenseits von 50", "frischen Tee", "max(Depth) > 50"),
    outcome("alle anderen", "ein Nickerchen", "max(Depth) <= 50"),
]


def step(**parts):
    empty = {"intent": None, "command": None, "outcomes": [], "then": None, "then_task": None}
    return empty | {"step": 1, "evidence": "Queues | project Depth", "role": "check"} | parts


def reading(*others, starts=(), placeholders=(), **parts):
    return {"starts": starts, "steps": [step(**parts), *others], "placeholders": placeholders}


def discussion(**deed):
    return {"deeds": [{"command": None, "cases": [], "retires": None, "place": None} | deed], "values": []}


def bash(code):
    return {"language": "bash", "code": code}


def nissist(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def first_step():
    return nissist_kb.load(load_settings().kb).entry("guide.md")


@pytest.fixture(autouse=True)
def configured(team, server, monkeypatch):
    team.guide(GUIDE)
    team.table("Queues", "Depth", "90")
    monkeypatch.setenv("NISSIST_MODEL__URL", server.url)
    monkeypatch.setenv("NISSIST_MODEL__NAME", "tiny")


def test_missed_outcomes_are_compiled_once_and_then_decided_with_no_model(team, server, url, monkeypatch):
    monkeypatch.setenv("NISSIST_MODEL__URL", url)
    server.script["steps"] = reading(intent="Measure the queue's depth", outcomes=OUTCOMES)
    assert "1 request" in nissist("build").output
    assert "0 tokens" in nissist("build").output
    monkeypatch.delenv("NISSIST_MODEL__URL")
    record = team.run("queue", guide="guide.md")
    assert (record.advice, record.steps[0].intent) == ("frischen Tee", "Measure the queue's depth")
    assert record.steps[0].decided.judge == "model"
    assert "language model" in as_bundle(story(record)[1])["text/plain"]
    assert len(server.calls) == 1


def test_an_edit_to_the_runbook_ends_its_amendment(team, server):
    server.script["steps"] = reading(outcomes=OUTCOMES)
    nissist("build")
    team.guide(GUIDE.replace("50", "500"))
    nissist("build", "--no-model")
    assert not first_step().branches


@pytest.mark.parametrize("condition", ["max(Depth) > 70", 'any(Mood == "grumpy")', "drop table"])
def test_a_condition_with_anything_of_its_own_is_not_kept(server, condition):
    server.script["steps"] = reading(outcomes=[OUTCOMES[0] | {"condition": condition}, OUTCOMES[1]])
    nissist("build")
    compiled = [bool(link.model_condition) for link in first_step().branches]
    assert compiled == [False, True]


@pytest.mark.parametrize(
    "change", [{"consequence": "delete the queue"}, {"next_step": 7}, {"command": bash("beltctl wipe")}]
)
def test_one_invented_outcome_voids_its_siblings(server, change):
    server.script["steps"] = reading(outcomes=[OUTCOMES[0] | change, OUTCOMES[1]])
    nissist("build")
    assert not first_step().branches


@pytest.mark.parametrize(
    ("code", "kept"),
    [("beltctl purge <queue> --dry-run", True), ("beltctl purge <queue>", False), ("beltctl wipe", False)],
)
def test_extracted_code_is_in_the_guide_word_for_word(team, server, code, kept):
    team.guide("# Queue\n\nTry the old beltctl purge <queue> --dry-run trick and see.")
    server.script["steps"] = reading(command=bash(code), evidence="Try the old")
    nissist("build")
    action = first_step().action
    assert (action.code, [p.name for p in action.parameters]) == ((code, ["queue"]) if kept else (None, []))


def test_a_failing_model_is_given_up_on_and_the_next_build_carries_on(team, server):
    for n in range(20):
        team.guide(GUIDE.replace("Conveyor", f"Belt {n}"), f"{n}.md")
    server.script["steps"] = [reading(), reading(), Status(429, {"Retry-After": "9999"})]
    result = nissist("build")
    assert (result.exit_code, "throttled" in result.output) == (0, True)
    assert len(server.calls) < 15
    server.script["steps"], server.calls = reading(), []
    nissist("build")
    assert len(server.calls) == 19


@pytest.mark.parametrize(
    ("command", "learned"), [("beltctl oil --all", True), ("beltctl oil", False), ("beltctl wipe --all", False)]
)
def test_a_discussion_is_read_for_the_enhancer(team, server, command, learned):
    (team.folder / "history").mkdir()
    chat = (
        "# Rollers squeal\n\nRollers squeal on every belt.\n\nAda's whim: `beltctl oil --all`? Blessed silence since."
    )
    (team.folder / "history/chat.md").write_text(chat)
    team.settings('history = ["history"]')
    deed = {"words": "Ada's whim", "command": command, "evidence": "Blessed silence since", "verdict": "worked"}
    server.script |= {"steps": reading(), "discussion": discussion(**deed)}
    nissist("build")
    (precedent,) = nissist_kb.load(load_settings().kb).learned.precedents
    assert (precedent.fix, "language model" in precedent.title) == (command * learned, learned)


def rewritten(**step):
    outcomes = ["If Depth is above 50, make tea for the consumers.", "Otherwise take a nap."]
    flow = [
        {"title": "Look", "text": "", "language": "kusto", "code": "Queues | project Depth", "outcomes": outcomes}
        | step
    ]
    entries = {
        "terminology": [{"name": "Depth", "text": "Our old foe."}],
        "faq": [{"name": "Why tea?", "text": "It helps."}],
    }
    return {"title": "Conveyor queue", "background": "It backs up.", "flow": flow, "appendix": "Ask Ada."} | entries


def test_a_rewrite_has_the_five_sections_runs_by_itself_and_overwrites_nothing(team, server, monkeypatch):
    server.script["rewrite"] = rewritten()
    assert nissist("lint", "--rewrite").exit_code == 0
    kb = nissist_kb.build("rewritten", "other-kb")
    assert set(kb.runbooks[0].sections) == {"background", "terminology", "faq", "flow", "appendix"}
    (team.folder / "rewritten/guide.md").write_text("reviewed")
    assert nissist("lint", "--rewrite").exit_code == 1
    assert (team.folder / "rewritten/guide.md").read_text() == "reviewed"
    assert (team.folder / "guides/guide.md").read_text() == GUIDE
    monkeypatch.delenv("NISSIST_MODEL__URL")
    assert team.run("queue", kb=kb, guide="guide.md").advice.lower() == "make tea for the consumers."


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ({"code": ".drop table Queues"}, "does not have"),
        ({"text": "First run `rm -rf queue`."}, "does not have"),
        ({"outcomes": ["If Depth is above 80, make tea."]}, "a figure"),
        ({"code": None}, "left out the code"),
    ],
)
def test_a_rewrite_that_adds_or_drops_is_refused(team, server, step, said):
    server.script["rewrite"] = rewritten(**step)
    result = nissist("lint", "--rewrite")
    assert (result.exit_code, said in result.output) == (1, True)
    assert not (team.folder / "rewritten/guide.md").exists()


def test_the_training_set_is_the_experts_own_request_with_the_engineers_correction(team, server, start, monkeypatch):
    monkeypatch.delenv("NISSIST_MODEL__URL")
    team.guide("# Conveyor queue\n\n```bash\nbeltctl restart conveyor\n```")
    team.tool("beltctl")
    server.script["expert"] = {"reason": "It is right.", "code": None}
    session = start("queue password=hunter2-hunter2", expert={"url": server.url, "name": "tiny"})
    session.do(do.Edit("beltctl restart conveyor --gently"))
    session.run(Grant.of(session.record.pending, "ada"))
    nissist("learn", "--training-set", "set.jsonl")
    text = (team.folder / "set.jsonl").read_text()
    examples = [json.loads(line) for line in text.splitlines()]
    corrections = [json.loads(example["completion"][0]["content"])["code"] for example in examples]
    assert corrections == [None, "beltctl restart conveyor", "beltctl restart conveyor --gently"]
    assert examples[-1]["prompt"] == server.calls[0].body["messages"]
    assert "hunter2" not in text


@pytest.fixture
def built(team, server, monkeypatch):
    """Builds this guide with this review, and then takes the model away."""

    def build(guide, review):
        team.guide(guide)
        server.script["steps"] = review
        nissist("build")
        monkeypatch.delenv("NISSIST_MODEL__URL")

    return build


@pytest.mark.parametrize(
    ("words", "condition", "status"),
    [
        ("If Depth feels unbearable to you (fifty or so)", "max(Depth) > 50", "done"),
        ("If Depth is above 50", "max(Depth) > 50", "done"),
        ("If Depth is above 50", "max(Depth) < 50", "question"),
    ],
)
def test_a_compiled_condition_decides_unless_it_clashes_with_the_grammars(team, built, words, condition, status):
    outcomes = [outcome(words, "make tea.", condition), outcome("Otherwise", "nap.", "otherwise")]
    built(GUIDE.replace(PROSE, f"{words}, make tea. Otherwise nap."), reading(outcomes=outcomes))
    record = team.run("queue", guide="guide.md")
    assert (record.status, record.advice == "make tea.") == (status, status == "done")


def test_a_command_in_a_missed_outcome_becomes_a_step_that_waits_for_approval(team, built):
    words = "frischen Tee beltctl brew conveyor"
    brew = outcome("jenseits von 50", words, "max(Depth) > 50", command=bash("beltctl brew conveyor"))
    team.tool("beltctl")
    built(GUIDE.replace("*frischen* Tee", words), reading(outcomes=[brew, OUTCOMES[1]]))
    record = team.run("queue", guide="guide.md")
    assert (record.status, record.pending.code, team.calls) == ("approval", "beltctl brew conveyor", [])
    assert "Nickerchen" not in record.advice


def test_a_review_that_agrees_with_the_rules_changes_only_the_conditions(built):
    words = "run `beltctl brew conveyor`."
    brew = outcome("If Depth is above 50", words, "max(Depth) > 50", command=bash("beltctl brew conveyor"))
    built(GUIDE.replace(PROSE, f"If Depth is above 50, {words}"), reading(outcomes=[brew]))
    assert (first_step().by_model, len(nissist_kb.load(load_settings().kb).nodes)) == ((), 2)
    assert first_step().branches[0].model_condition


def test_a_check_that_was_missed_is_added_with_its_own_outcomes(team, built):
    words = "Danach Queues | count abfragen"
    added = step(step=2, evidence=words, command={"language": "kusto", "code": "Queues | count"})
    added["outcomes"] = [outcome("bei 1", "schlafen", "max(Count) == 1")]
    built(GUIDE.replace(PROSE, f"{words} und bei 1 schlafen."), reading(added, then=2))
    record = team.run("queue", guide="guide.md")
    assert ([each.code for each in record.steps], record.advice) == (
        ["Queues | project Depth", "Queues | count"],
        "schlafen",
    )


TWO = (
    "# Desk book\n\n1. Conveyor queue backs up:\n\n```kusto\nQueues | project Depth\n```\n\n"
    "2. Rollers squeal loudly:\n\n```kusto\nQueues | count\n```\n"
)
STARTS = [{"step": 1, "evidence": "Conveyor queue backs up"}, {"step": 2, "evidence": "Rollers squeal loudly"}]


@pytest.mark.parametrize(
    ("starts", "first"),
    [
        ([], "project Depth"),
        ([{"step": 2, "evidence": "Rollers"}], "project Depth"),
        (STARTS[1:], "count"),
        (STARTS, "count"),
    ],
)
def test_a_runbook_starts_where_the_model_shows_that_it_does(team, built, starts, first):
    built(TWO, reading(starts=starts))
    kb = nissist_kb.load(load_settings().kb)
    assert len(kb.runbooks) == max(1, len(starts))
    assert kb.search("rollers squeal loudly")[0].node.action.code == f"Queues | {first}"


def test_a_step_with_a_taught_condition_is_left_alone(team, server):
    team.guide(GUIDE.replace(PROSE, "If it looks sulky, make tea. Otherwise nap."))
    nissist("build", "--no-model")
    teach(load_settings().taught, before := first_step(), 0, "max(Depth) > 5")
    server.script["steps"] = reading(outcomes=[outcome("sulky", "make tea")])
    nissist("build")
    assert first_step() == before


@pytest.mark.parametrize(("kept", "retires"), [("beltctl restart", None), ("beltctl oil --all", "beltctl restart")])
def test_a_discussion_can_retire_a_guides_command(team, server, kept, retires):
    team.guide("# Rollers squeal\n\n```bash\nbeltctl restart\n```")
    (team.folder / "history").mkdir()
    words = "Adieu `beltctl restart`, bonjour `beltctl oil --all`"
    (team.folder / "history/chat.md").write_text(f"# Rollers squeal\n\n{words}.")
    team.settings('history = ["history"]')
    deed = {"words": words, "command": "beltctl oil --all", "evidence": words, "verdict": "advised", "retires": retires}
    server.script |= {"steps": reading(), "discussion": discussion(**deed)}
    nissist("build")
    assert team.run("rollers squeal", guide="guide.md").steps[0].code == kept


@pytest.mark.parametrize(("evidence", "code"), [("Setze deinen Ort", "east-2"), ("", "irgendwo")])
def test_a_placeholder_that_the_rules_missed_is_filled(team, built, evidence, code):
    hole = {"text": "irgendwo", "name": "site", "evidence": evidence}
    built("# Belt\n\nSetze deinen Ort ein.\n\n```bash\nbeltctl oil irgendwo\n```", reading(placeholders=[hole]))
    assert team.run("belt stuck at site east-2", guide="guide.md").steps[0].code == f"beltctl oil {code}"


def test_a_step_leads_on_into_the_guide_that_the_page_describes(team, server):
    team.guide("# Rollers squeal\n\n```kusto\nQueues | count\n```", "rollers.md")
    team.guide(GUIDE.replace(PROSE, words := "Danach kommen die Rollers dran."))
    rollers = {"reasoning": "", "report_says": words, "guides": [1], "guide_says": "Rollers squeal", "step": None}
    server.script |= {"steps": reading(then_task=words), "selector": rollers}
    server.script["judge"] = {"reasoning": "", "choice": None, "passage": None, "citations": [], "summary": ""}
    nissist("build")
    assert [step.guide for step in team.run("queue", guide="guide.md").steps] == ["Conveyor queue", "Rollers squeal"]


MOODS = (
    "# Conveyor queue\n\n```kusto\nQueues\n```\n\n- If Mood is `grumpy`, run `beltctl restart`.\n"
    "- If Mood is `gloomy`, dim the lights."
)
STORY = (
    "# Conveyor queue, Dienstag\n\nEs ging schief. Mood is `giddy` war neu. Auf east-2 gilt: Tee kochen. "
    "Nimm `beltctl oil --all`.\n\n```kusto\nQueues | count\n```\n\n"
    "Count is 1, dann `beltctl brew --pot 2`. Count is 0, wie immer."
)
OIL = {"words": "Nimm `beltctl oil --all`", "command": "beltctl oil --all"}
GRUMPY = {"guide": 1, "step": 1, "outcome": "Mood is `grumpy`", "instead_of": "run `beltctl restart`", "only_for": None}


def check(brewing, usual):
    brew = {"outcome": brewing, "consequence": "dann `beltctl brew --pot 2`", "command": "beltctl brew --pot 2"}
    cases = [brew, {"outcome": usual, "consequence": None, "command": None}]
    return {"words": "Es ging schief", "command": "Queues | count", "cases": cases}


@pytest.mark.parametrize(
    ("deed", "place", "row", "advice"),
    [
        (OIL, {}, "grumpy,east-1", "beltctl oil --all"),
        (OIL, {}, "gloomy,east-1", "dim the lights"),
        (OIL, {"instead_of": "run `beltctl wipe`"}, "grumpy,east-1", "beltctl restart"),
        (OIL, {"outcome": "Mood is `giddy`", "instead_of": None}, "giddy,east-1", "beltctl oil --all"),
        ({"words": "Tee kochen"}, {"only_for": "east-2"}, "grumpy,east-2", "Tee kochen"),
        ({"words": "Tee kochen"}, {"only_for": "east-2"}, "grumpy,east-1", "beltctl restart"),
        (check("Count is 1", "Count is 0"), {}, "grumpy,east-1", "beltctl brew --pot 2"),
        (check("Count is 0", "Count is 1"), {}, "grumpy,east-1", "beltctl restart"),
    ],
)
def test_a_lesson_goes_where_the_model_places_it(team, server, monkeypatch, deed, place, row, advice):
    team.guide(MOODS)
    team.table("Queues", "Mood,Site", row)
    (team.folder / "history").mkdir()
    (team.folder / "history/story.md").write_text(STORY)
    team.settings('history = ["history"]')
    told = discussion(evidence="Es ging schief", verdict="advised", place=GRUMPY | place, **deed)
    server.script |= {"steps": {"starts": [], "steps": [], "placeholders": []}, "discussion": told}
    nissist("build")
    monkeypatch.delenv("NISSIST_MODEL__URL")
    assert advice in team.run("queue", guide="guide.md").advice


def test_the_judge_cannot_bring_back_advice_that_history_withdrew(team, server):
    team.guide(MOODS.replace("Mood is `gloomy`", "it looks sulky"))
    team.table("Queues", "Mood", "sour")
    (team.folder / "history").mkdir()
    (team.folder / "history/story.md").write_text(STORY)
    team.settings('history = ["history"]')
    old = {"outcome": "it looks sulky", "consequence": ["run `beltctl restart`"], "next_step": None, "next_task": None}
    cell = {"line": "1.1", "column": "Mood", "value": "sour"}
    server.script |= {
        "discussion": discussion(evidence="Es ging schief", verdict="advised", place=GRUMPY, **OIL),
        "steps": {"starts": [], "steps": [], "placeholders": []},
        "judge": {"reasoning": "", "choice": None, "passage": old, "citations": [cell], "summary": ""},
    }
    nissist("build")
    record = team.run("queue", guide="guide.md")
    assert (record.status, "has replaced" in record.all(Noticed)[0].text) == ("question", True)


@pytest.mark.parametrize("kind", [nonsense.arbitrary, nonsense.plausible])
def test_nonsense_amends_nothing(team, server, kind):
    for n in range(12):
        team.guide(TWO.replace("Desk", f"Desk {n}"), f"{n}.md")
    server.script["*"] = kind
    assert "amended 0 of the runbooks" in nissist("build").output


def test_a_drill_scores_what_the_model_adds_at_build_time_too(team, server):
    case = {"id": "tea", "title": "Conveyor queue", "after": PROSE, "csv": "Depth\n90", "now": "2026-01-01T00:00:00Z"}
    (team.folder / "one.jsonl").write_text(json.dumps(case | {"expect": "conclusion", "say": ["frischen Tee"]}))
    server.script["steps"] = reading(outcomes=OUTCOMES, evidence="jenseits von 50")
    assert nissist("drill", "one.jsonl", "--kb", "kept").exit_code == 0
    assert nissist("drill", "one.jsonl", "--kb", "kept", "--no-model").exit_code == 1
