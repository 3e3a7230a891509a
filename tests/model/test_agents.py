"""Every agent, through the loop and LlamaIndex's real clients, against a scripted server."""

import subprocess
import sys

import pytest
from llama_index.llms.openai_like import OpenAILike
from support.model_server import Hang, Status

from nissist_kb import NissistError
from nissist_kernel.agents.assisted import doubts
from nissist_kernel.frontends.views import story
from nissist_kernel.frontends.views.panel import panel_for
from nissist_kernel.loop import commands as do
from nissist_kernel.record import events as ev
from nissist_kernel.record.record import Record
from nissist_kernel.safety.approval import Grant
from nissist_widgets.render import as_bundle

QUEUE = """
    # Conveyor queue backs up

    ```kusto
    Queues | project Name, Mood
    ```

    - If the consumers look sulky, restart the consumers.
    - If the consumers look sprightly, throttle the producer.
    """
CELL = {"line": "1.1", "column": "Mood", "value": "grumpy"}


def ballot(words, **changes):
    plain = {"reasoning": "", "passage": None, "citations": [CELL], "summary": "The consumers are grumpy."}
    return lambda call: plain | {"choice": words and call.label(words)} | changes


def passage(outcome, *words, step=None):
    return {"outcome": outcome, "consequence": words, "next_step": step, "next_task": None}


def cards(record):
    return " ".join(" ".join(as_bundle(card)["text/plain"] for card in story(record)).split())


def notices(record):
    return [event.text for event in record.all(ev.Noticed)]


@pytest.fixture
def queue(team):
    team.guide(QUEUE)
    team.table("Queues", "Name,Mood,Depth", "orders,grumpy,90")
    return team


@pytest.fixture
def model(url):
    return {"url": url, "name": "tiny"}


@pytest.fixture
def one_model(server):
    return {"url": server.url, "name": "tiny"}


def test_a_branch_that_the_rules_cannot_read_is_judged_twice_and_labelled(queue, start, server, model):
    assert start("queue").record.status == "question"
    server.script["judge"] = ballot("sulky")
    record = start("queue", model=model).record
    assert (record.status, record.advice.lower()) == ("done", "restart the consumers.")
    assert sorted(call.label("sulky") for call in server.calls) == ["A", "B"]
    assert record.steps[0].decided.judge == "model"
    assert "judged by a language model" in cards(record)
    assert "Mood is grumpy" in cards(record)


def test_the_model_is_not_asked_what_the_rules_can_tell(queue, start, server, one_model):
    queue.guide("# Queue\n\n```kusto\nQueues\n```\n\nIf Depth is above 50, add consumers. Otherwise wait.")
    assert start("queue", model=one_model).record.advice.lower() == "add consumers."
    assert not server.calls


DOUBTFUL = "# Queue\n\n```kusto\nQueues\n```\n\nIf the average depth is above 50, add consumers. Otherwise wait."


@pytest.mark.parametrize(
    ("reply", "ending", "calls"),
    [
        (ballot("above 50"), "add consumers.", 1),
        (ballot("Otherwise"), "wait.", 2),
        (ballot(None), "question", 2),
        (ballot("Otherwise", choice="B"), "question", 2),
        (ballot("Otherwise", citations=[]), "add consumers.", 1),
        (ballot(None, citations=[]), "add consumers.", 1),
        (Status(500), "add consumers.", 1),
    ],
)
def test_a_decision_that_took_interpreting_gets_a_second_opinion(queue, start, server, one_model, reply, ending, calls):
    queue.guide(DOUBTFUL)
    server.script["judge"] = reply
    record = start("queue", model=one_model).record
    assert (record.advice.lower() if record.status == "done" else record.status, len(server.calls)) == (ending, calls)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (ballot("sulky", choice="A"), "reordered"),
        (ballot("sulky", choice="Z"), "not offered"),
        (ballot("sulky", citations=[]), "cite"),
        (ballot("sulky", citations=[CELL, CELL | {"value": "grump"}]), "cite"),
        (ballot("sulky", citations=[CELL | {"line": "1.2"}]), "cite"),
        (ballot("sulky", control=1), "control"),
        (
            ballot(None, passage=passage("sulky", "kubectl delete ns x")),
            "quoted",
        ),
        ("{}", "malformed"),
        (Status(429, {"Retry-After": "99"}), "throttled"),
        (Hang, "did not answer"),
    ],
)
def test_a_judgement_that_fails_a_guard_leaves_the_question_as_it_was(queue, start, server, one_model, reply, said):
    server.script["judge"] = reply
    record = start("queue", model=one_model | {"timeout": 0.5 if reply is Hang else 20}).record
    assert (record.status, record.advice) == ("question", start("queue").record.advice)
    (notice,) = notices(record)
    assert said in notice
    assert notice in cards(record)


def test_a_model_cannot_overrule_a_comparison(queue, start, server, one_model):
    queue.guide("# Q\n\n```kusto\nQueues\n```\n\n- If Depth is below 10, close it.\n- If it looks sulky, restart it.")
    server.script["judge"] = ballot("below 10")
    record = start("queue", model=one_model).record
    assert record.status == "question"
    assert "contradicted" in notices(record)[0]


@pytest.mark.parametrize(("summary", "shown"), [("Orders is grumpy.", True), ("Orders lost 4417 jobs.", False)])
def test_a_model_that_abstains_still_sums_up_if_its_figures_are_real(queue, start, server, model, summary, shown):
    server.script["judge"] = ballot(None, summary=summary)
    record = start("queue", model=model).record
    assert (record.status, summary in cards(record), notices(record)) == ("question", shown, [])


def test_an_outcome_that_the_rules_missed_is_taken_in_the_guides_words(queue, start, server, one_model):
    queue.guide("# Q\n\n## Look\n\n```kusto\nQueues\n```\n\nGrumpiness, our old foe; *tea* for the consumers, always.")
    server.script["judge"] = ballot(None, passage=passage("grumpiness", "tea for the consumers"))
    session = start("queue", model=one_model)
    assert (session.record.status, session.record.advice) == ("done", "tea for the consumers")
    assert Record.of(session.journal.read()).all(ev.Settled)[0].fix.label == "Grumpiness"


def test_a_menu_of_fixes_is_settled_on_all_the_findings(team, start, server, model):
    team.guide(
        "# Q\n\n## Diagnosis\n\n```kusto\nQueues\n```\n\n```kusto\nQueues | count\n```\n\n## Mitigation\n\n"
        "### Sulky consumers\n\nRestart the consumers.\n\n### Chatty producer\n\nThrottle the producer."
    )
    team.table("Queues", "Name,Mood", "orders,grumpy")
    server.script["judge"] = ballot("Sulky")
    record = start("queue", model=model).record
    assert "Restart the consumers" in record.advice
    assert "Mitigation chosen by a language model" in cards(record)
    assert "[2.1]" in server.calls[0].material


REMEDIES = (
    "# Q\n\n## Diagnosis\n\n```kusto\nQueues\n```\n\n## Resolution\n\nGrumpiness wants tea, brewed thus. Chatter wants "
    "silence, of which there is never enough about.\n\n```bash\nbeltctl brew --pots '[*]'\n```\n\nGloom wants light."
)
TEA = passage("Grumpiness", "Grumpiness wants tea, brewed thus.", step=2)


@pytest.mark.parametrize(
    ("second", "is_narrowed"),
    [
        (TEA, True),
        (passage("Grumpiness", "Grumpiness wants tea", step=2), True),
        (passage("Gloom", "Gloom wants light."), False),
    ],
)
def test_a_fix_is_cut_down_to_the_words_that_both_readings_quote(queue, start, server, one_model, second, is_narrowed):
    queue.guide(REMEDIES)
    server.script["judge"] = lambda call: ballot(None, passage=TEA if "Reading 1" in call.material else second)(call)
    record = start("queue", model=one_model).record
    assert (record.status, "Grumpiness wants tea" in record.advice) == ("approval", True)
    assert ("Chatter" in record.advice, "Gloom" in record.advice) == (not is_narrowed, not is_narrowed)
    assert "beltctl brew --pots '[*]'" in server.calls[0].material


def test_the_findings_may_call_for_another_fix_than_the_next_on_the_page(queue, start, server, one_model):
    queue.guide(
        "# Q\n\n1. Look.\n\n```kusto\nQueues\n```\n\n2. Restart the belt.\n\n```bash\nbeltctl restart\n```\n\n"
        "## Notes\n\nGrumpiness, our old foe; tea for the consumers, never a restart."
    )
    assert start("queue").record.pending.code == "beltctl restart"
    server.script["judge"] = ballot(None, passage=passage("Grumpiness", "tea for the consumers"))
    record = start("queue", model=one_model).record
    assert (record.advice, "chosen by a language model" in cards(record)) == ("tea for the consumers", True)


def test_secrets_and_most_of_a_large_result_stay_on_the_machine(team, start, server, one_model):
    team.guide(QUEUE.replace(" | project Name, Mood", ""))
    rows = (f"q{n},grumpy,plain-{n},Password=hunter2-{n}" for n in range(3000))
    team.table("Queues", "Name,Mood,ApiKey,Note", *rows)
    server.script["judge"] = ballot(None)
    start("queue token=ghp_0123456789abcdefghijklmnopqrstuvwxyzAB", model=one_model)
    material = server.calls[0].material
    assert not any(secret in material for secret in ("hunter2", "plain-1", "ghp_0123"))
    assert len(material) < 22_000
    assert "3000 are “grumpy”" in material


def pick(words="Conveyor", **changes):
    plain = {"reasoning": "", "report_says": "Förderband hängt", "guide_says": "queue backs up", "step": None}
    return lambda call: plain | {"guides": [int(call.label(words))]} | changes


RESTATED = {"kind": "incident", "symptom": "Förderband", "search": "conveyor queue backs up", "question": ""}


def test_a_report_that_search_cannot_use_is_restated_and_its_guide_picked(queue, start, server, model):
    assert not start("Förderband hängt", guide=None).record.steps
    server.script |= {"interpreter": RESTATED, "selector": pick(), "judge": ballot(None)}
    record = start("Förderband hängt", guide=None, model=model).record
    assert record.steps[0].ran
    assert "Chosen by a language model" in cards(record)


@pytest.mark.parametrize(
    "reply", [pick(guides=[]), pick(guides=[9]), pick(guide_says="Förderband"), pick(report_says="fire")]
)
def test_a_guide_is_not_picked_without_words_from_both_sides(queue, start, server, one_model, reply):
    server.script |= {"interpreter": RESTATED, "selector": reply}
    assert start("Förderband hängt", guide=None, model=one_model).record.status == "out_of_scope"


@pytest.mark.parametrize(
    ("reply", "guides"),
    [
        (pick("east.md", report_says="belt is slow", guide_says="Belt is slow"), ["Belt is slow, east"]),
        (pick("west.md", report_says="belt is slow", guide_says="Belt is slow"), ["Belt is slow, west"]),
        (pick("west.md", report_says="belt is slow", guides=[]), []),
        (pick("west.md", report_says="belt is slow", guides=[1, 2]), []),
        (pick("west.md", report_says="belt", guides=[]), ["Belt is slow, east"]),
    ],
)
def test_a_guide_that_only_just_leads_gets_a_second_opinion(team, start, server, one_model, monkeypatch, reply, guides):
    team.guide("# Belt is slow, east\n\nOil the rollers.", "east.md")
    team.guide("# Belt is slow, west\n\nOil the motor.", "west.md")
    monkeypatch.setattr(doubts, "CLEAR_LEAD", 1)
    report = "belt is slow in the east, rollers"
    assert start(report, guide=None).record.steps[0].guide == "Belt is slow, east"
    server.script["selector"] = reply
    assert [step.guide for step in start(report, guide=None, model=one_model).record.steps] == guides


def test_a_described_next_step_leads_into_the_guide_that_the_model_picks(queue, start, server, one_model):
    text = (
        "# Orders\n\n```kusto\nQueues\n```\n\nIf Depth is above 50, find out whether the Förderband queue is at fault."
    )
    queue.guide(text, "orders.md")
    assert len(start("late", guide="orders.md").record.steps) == 1
    server.script |= {"selector": pick(report_says="the Förderband queue"), "judge": ballot(None)}
    record = start("late", guide="orders.md", model=one_model).record
    assert [step.guide for step in record.steps] == ["Orders", "Conveyor queue backs up"]


def test_a_vague_report_gets_the_models_question(queue, start, server, model):
    server.script["interpreter"] = {"kind": "vague", "symptom": "", "search": "", "question": "Which queue?"}
    record = start("something is wrong", guide=None, model=model).record
    assert (record.status, record.advice) == ("question", "A language model asks: Which queue?")


@pytest.mark.parametrize(("value", "fills"), [("orders", True), ("order", False), ('x" or true //', False)])
def test_a_value_must_be_in_the_incident(queue, start, server, model, value, fills):
    queue.guide('# Q\n\n```kusto\nQueues | where strcat(Name, "!") == "<gizmo>!"\n```')
    server.script["planner"] = {"values": [{"name": "gizmo", "reasoning": "", "value": value, "line": None}]}
    server.script["judge"] = ballot(None)
    record = start("it seems orders has gone all sluggish again", model=model).record
    assert record.steps[0].ran is fills
    assert ("as a language model read it" in cards(record)) is fills
    assert bool(notices(record)) is not fills


def test_a_value_may_come_from_a_cited_row_of_a_result(queue, start, server, one_model):
    queue.guide(
        '# Q\n\n1. List.\n\n```kusto\nQueues\n```\n\n2. Look.\n\n```kusto\nQueues | where Name == "<gizmo>"\n```'
    )
    queue.table("Queues", "Name,Mood", "orders,fine", "refunds,grumpy")
    server.script["planner"] = {"values": [{"name": "gizmo", "reasoning": "", "value": "refunds", "line": "1.2"}]}
    assert start("queue", model=one_model).record.steps[1].code == 'Queues | where Name == "refunds"'


NAMED = '# Q\n\n```kusto\nQueues | where Name == "<queue>"\n```\n\nIf there are no rows, close it. Otherwise wait.'


def values(value):
    return {"values": [{"name": "queue", "reasoning": "", "value": value, "line": None}]}


@pytest.mark.parametrize(
    ("replies", "filled"),
    [
        ([values("orders-1")], "orders-1"),
        ([values("orders-2"), values("orders-2")], "orders-2"),
        ([values("orders-2"), values("orders-1")], "orders-1"),
        ([values(None), values(None)], None),
    ],
)
def test_it_takes_two_readings_to_dispute_a_value_read_from_prose(queue, start, server, one_model, replies, filled):
    queue.guide(NAMED)
    server.script |= {"planner": [*replies], "judge": ballot(None)}
    record = start("queue orders-1 was the old name, see orders-2", model=one_model).record
    assert (record.steps[0].values[0].value, server.prompts.count("planner")) == (filled, len(replies))


def test_the_engineers_answer_ends_a_dispute(queue, start, server, one_model):
    queue.guide(NAMED)
    server.script["planner"] = values(None)
    session = start("queue orders-1 is stuck", model=one_model)
    session.do(do.Fill({"queue": "orders-1"}))
    assert session.record.pending.code == 'Queues | where Name == "orders-1"'


def test_a_value_that_a_result_puts_in_place_of_an_earlier_one_is_checked(queue, start, server, one_model):
    queue.guide(
        '# Q\n\n1. Look.\n\n```kusto\nQueues | where Name == "<queue>" | project Depth\n```\n\n2. Next.\n\n```kusto\n'
        'print Queue = "spare"\n```\n\n3. Again.\n\n```kusto\nQueues | where Name == "<queue>"\n```'
    )
    server.script |= {"planner": values("orders"), "judge": ballot(None)}
    record = start('{"labels": {"alertname": "Stuck", "queue": "orders"}}', model=one_model).record
    assert record.steps[2].code == 'Queues | where Name == "orders"'


def test_a_guide_that_opens_with_a_fix_is_entered_where_the_report_says(team, start, server, one_model):
    team.guide(
        "# Conveyor queue backs up\n\n1. Turn the log on.\n\n```bash\nkubectl apply -f log.yaml\n```\n\n"
        "2. Check the depth.\n\n```kusto\nprint Depth = 1\n```"
    )
    report = "conveyor queue backs up, the log is on already"
    server.script |= {"selector": pick(report_says="the log is on", step=1), "judge": ballot(None)}
    assert start(report, guide=None).record.steps[0].code == "kubectl apply -f log.yaml"
    assert start(report, guide=None, model=one_model).record.steps[0].code == "print Depth = 1"


def test_a_value_under_its_own_label_is_not_asked_about(queue, start, server, one_model):
    queue.guide(NAMED)
    assert start('{"labels": {"alertname": "Stuck", "queue": "orders"}}', model=one_model).record.steps[0].ran
    assert "planner" not in server.prompts


ASKING = (
    "# Queue\n\n```mermaid\nflowchart TD\nA{Was the belt oiled?} -->|yes| C[Add consumers]\n"
    "A -->|no| D[Oil the belt]\n```"
)


@pytest.mark.parametrize(
    ("choice", "words", "advice", "calls"),
    [
        ("yes", "we oiled it", "Add consumers", 2),
        ("yes", "we washed it", "Was the belt oiled?", 2),
        (None, "we oiled it", "Was the belt oiled?", 1),
    ],
)
def test_a_guides_question_is_passed_if_the_report_answers_it(
    team, start, server, one_model, choice, words, advice, calls
):
    team.guide(ASKING)
    server.script["judge"] = ballot(choice, citations=[{"line": "incident", "column": None, "value": words}])
    record = start("belt stuck although we oiled it", model=one_model).record
    assert (advice in record.advice, server.prompts.count("judge")) == (True, calls)


MANUAL = "# Queue\n\nCheck the depth of the queue on the dashboard."


def test_a_draft_is_only_offered_then_needs_approval(queue, start, server, model):
    queue.guide(MANUAL)
    server.script["drafter"] = {"reason": "Shows the depth.", "language": "kusto", "code": "Queues | project Depth"}
    session = start("queue", model=model, approve=lambda step: True)
    session.do(do.Draft())
    assert "Queues(Name, Mood, Depth)" in server.calls[0].material
    assert (session.record.pending.code, session.record.pending.ran) == (None, False)
    assert "--accept" in panel_for(session.record, session.world, "T").typed_forms()
    session.do(do.Accept())
    session.do(do.Resume())
    assert (session.record.status, session.fly(), session.run()) == ("approval", False, False)
    assert session.run(Grant.of(session.record.pending, "ada"))
    assert session.record.steps[0].succeeded
    assert "drafted by a language model" in cards(session.record)


@pytest.mark.parametrize(
    "code",
    [
        "Invented | take 1",
        "Queues | project Lag",
        "Queues | where (",
        'Queues | where Name == "<name>"',
        "Queues\u202e",
    ],
)
def test_a_draft_that_fails_the_static_checks_is_not_offered(queue, start, server, one_model, code):
    queue.guide(MANUAL)
    server.script["drafter"] = {"reason": "", "language": "kusto", "code": code}
    session = start("queue", model=one_model)
    session.do(do.Draft())
    assert "wrote code that" in notices(session.record)[-1]
    with pytest.raises(NissistError, match="No draft"):
        session.do(do.Accept())


def test_a_manual_check_with_branches_gets_a_draft_unasked_and_its_branch_stays_the_engineers(
    queue, start, server, one_model
):
    queue.guide(
        "# Queue\n\n```mermaid\nflowchart TD\nA[Check the depth] --> B{Is Depth above 50?}\n"
        "B -->|yes| C[Add consumers]\nB -->|no| D[Wait]\n```"
    )
    server.script["drafter"] = {"reason": "", "language": "kusto", "code": "Queues"}
    session = start("queue", model=one_model)
    while not session.record.pending.branches:
        session.do(do.Done())
    session.do(do.Accept())
    session.run(Grant.of(session.record.pending, "ada"))
    assert session.record.advice.startswith("A language model wrote the code")


def test_the_experts_correction_is_a_diff_to_accept(queue, start, server, model):
    queue.guide("# Q\n\n```kusto\nQueues\n| project Mod\n```")
    server.script["expert"] = {"reason": "It is Mood.", "code": "Queues\n| project Mood"}
    session = start("queue", expert=model)
    assert session.record.status == "failed"
    assert "Queues has no column Mod. Did you mean Mood?" in server.calls[0].material
    assert "- | project Mod + | project Mood" in cards(session.record)
    session.do(do.Accept())
    assert not session.run()
    assert session.run(Grant.of(session.record.pending, "ada"))
    assert session.record.steps[-1].succeeded


def test_an_experts_invented_command_never_runs(team, start, server, model):
    team.guide("# Pods\n\n```bash\nkubectl get pods\n```")
    team.tool("kubectl")
    server.script["expert"] = {"reason": "Trust me.", "code": "kubectl delete pods --all"}
    start("pods", expert=model, approve=lambda step: True)
    assert [call for call in team.calls if "pods" in call] == ["kubectl get pods"]


@pytest.mark.parametrize(("words", "answered"), [("throttle the producer", True), ("reboot the producer", False)])
def test_a_question_is_answered_only_with_real_sources(queue, start, server, model, words, answered):
    answer = {"answer": "Slow it <b>down</b>.", "quotes": [{"source": 1, "words": words}]}
    server.script |= {"judge": ballot(None), "answerer": answer}
    session = start("queue", model=model)
    session.do(do.Ask("what about the producer?"))
    assert "Step 1" in server.calls[-1].material
    assert ("Slow it <b>down</b>. throttle the producer (guide.md:1)" in cards(session.record)) is answered
    assert session.record.status == "question"


@pytest.mark.parametrize(("prose", "kept"), [("The queue backed up.", True), ("It cost 90000 orders.", False)])
def test_the_postmortems_prose_is_drafted_from_the_record(queue, start, server, model, prose, kept):
    server.script |= {"judge": ballot("sulky"), "writer": {"paragraph": prose}}
    session = start("queue", model=model)
    session.do(do.Resolve("mitigated", "Restarted them."))
    assert "Restarted them." in server.calls[-1].material
    assert (prose in cards(session.record)) is kept


def test_any_llamaindex_object_serves(queue, server):
    server.script["*"] = ballot("sulky")
    llm = OpenAILike(model="own", api_base=server.url, api_key="k", is_chat_model=True)
    assert queue.run("queue", guide="guide.md", llm=llm).status == "done"
    with pytest.raises(NissistError, match="LlamaIndex LLM object, not a str"):
        queue.run("queue", guide="guide.md", llm="gpt")


def test_without_a_model_no_client_is_imported(queue):
    code = (
        "import sys, nissist_kernel; print(nissist_kernel.run('queue', guide='guide.md').status,"
        " {'llama_index', 'openai'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "question set()\n"
