"""What a model does at build time, through the command line."""

import json

import pytest
from support.model_server import Status
from typer.testing import CliRunner

import nissist_kb
from nissist_kernel.frontends.cli import app
from nissist_kernel.frontends.views import story
from nissist_kernel.loop import commands as do
from nissist_kernel.safety.approval import Grant
from nissist_kernel.settings import load_settings
from nissist_widgets.render import as_bundle

PROSE = "Werte jenseits von 50 verlangen *frischen* Tee und alle anderen ein Nickerchen."
GUIDE = f"# Conveyor queue\n\n## Look\n\n```kusto\nQueues | project Depth\n```\n\n{PROSE}\n"
OUTCOMES = [
    {"outcome": "jenseits von 50", "consequence": "frischen Tee", "condition": "max(Depth) > 50", "next_step": None},
    {"outcome": "alle anderen", "consequence": "ein Nickerchen", "condition": "max(Depth) <= 50", "next_step": None},
]


def reading(**parts):
    return {"steps": [{"step": 1, "intent": None, "command": None, "outcomes": []} | parts]}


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


def test_an_edit_to_the_step_ends_its_amendment(team, server):
    server.script["steps"] = reading(outcomes=OUTCOMES)
    nissist("build")
    team.guide(GUIDE.replace("50", "500"))
    nissist("build", "--no-model")
    assert not first_step().branches


@pytest.mark.parametrize("condition", ["max(Depth) > 70", "max(Lag) > 50", "drop table"])
def test_a_condition_with_anything_of_its_own_is_not_kept(server, condition):
    server.script["steps"] = reading(outcomes=[OUTCOMES[0] | {"condition": condition}, OUTCOMES[1]])
    nissist("build")
    compiled = [bool(link.condition and link.condition.origin == "model") for link in first_step().branches]
    assert compiled == [False, True]


@pytest.mark.parametrize("change", [{"consequence": "delete the queue"}, {"next_step": 7}])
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
    server.script["steps"] = reading(command={"language": "bash", "code": code})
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
    deed = {"words": "Ada's whim", "command": command, "evidence": "Blessed silence", "verdict": "worked"}
    server.script |= {"steps": reading(), "discussion": {"deeds": [deed]}}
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


def test_a_condition_that_the_grammar_gave_up_on_is_compiled(team, server):
    outcome = "If Depth feels unbearable to you (50 or so)"
    team.guide(GUIDE.replace(PROSE, f"{outcome}, make tea. Otherwise nap."))
    server.script["steps"] = reading(outcomes=[OUTCOMES[0] | {"outcome": outcome}])
    nissist("build")
    assert [link.condition.origin for link in first_step().branches] == ["model", "grammar"]
