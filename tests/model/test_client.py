import json
import socket

import pytest
from support.model_server import Hang, ModelServer, Status

from nissist_kb.llm.client import Endpoint, LanguageModel
from nissist_kb.llm.guards import find_quote, has_whole, numbers_are_from
from nissist_kernel.agents.assisted.writer import PROMPT

FINE = {"paragraph": "It broke."}


def model_at(url, timeout=20, **options):
    return LanguageModel(Endpoint(url, "tiny", "NISSIST_MODEL_KEY"), timeout, **options)


def test_a_typed_reply_comes_back_and_is_not_asked_for_twice(server, url):
    server.script["writer"] = FINE
    model = model_at(url)
    assert [model.ask(PROMPT, account="x").paragraph for _ in range(2)] == ["It broke."] * 2
    (call,) = server.calls
    is_azure = "deployments" in url
    assert call.path.startswith("/openai/deployments/ops/chat/completions?api-version=" if is_azure else "/v1/chat/")
    assert call.body["response_format"]["json_schema"]["strict"]
    assert (model.usage.calls, model.usage.cached, model.usage.tokens > 0, model.take_notice()) == (1, 1, True, "")


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("Sure! Restart it.", "malformed"),
        ('{"control": 1, "paragraph": ', "malformed"),
        ({"paragraph": ["a list"]}, "malformed"),
        (FINE | {"run": "rm -rf /"}, "malformed"),
        (FINE | {"control": 7}, "control question"),
        (Status(429, {"Retry-After": "600"}), "throttled"),
        (Status(401), "NISSIST_MODEL_KEY"),
        (Status(500), "HTTP 500"),
        (Hang, "within 0.7 s"),
    ],
)
def test_a_failure_costs_a_bounded_wait_one_notice_and_no_further_calls(server, url, reply, said):
    server.script["*"] = FINE
    model_at(url).ask(PROMPT, account="to import the client")
    server.script["*"], server.calls = reply, []
    model = model_at(url, 0.7 if reply is Hang else 20)
    assert model.ask(PROMPT, account="x") is None
    assert said in model.take_notice()
    assert model.ask(PROMPT, account="y") is None
    assert (len(server.calls), model.take_notice()) == (1, "")


def test_one_request_that_is_refused_does_not_turn_structured_output_off(server):
    server.script["*"] = [Status(400), Status(400), FINE]
    model = LanguageModel(Endpoint(server.url, "tiny", "NISSIST_MODEL_KEY"), patience=2)
    assert model.ask(PROMPT, account="too long") is None
    assert model.ask(PROMPT, account="short")
    assert ["response_format" in call.body for call in server.calls] == [True, False, True]


def test_an_absent_server_is_a_notice():
    with socket.socket() as bound_but_not_listening:
        bound_but_not_listening.bind(("127.0.0.1", 0))
        model = model_at(f"http://127.0.0.1:{bound_but_not_listening.getsockname()[1]}/v1")
        assert model.ask(PROMPT, account="x") is None
    assert "could not be reached" in model.take_notice()


def test_brief_throttling_is_waited_out(server, url):
    server.script["*"] = [Status(429, {"Retry-After": "0"}), FINE]
    assert model_at(url).ask(PROMPT, account="x").paragraph == "It broke."


def test_a_server_without_structured_output_is_asked_plainly(server):
    def wrapped(call):
        return f"<think>{{hm}}</think>```json\n{json.dumps(FINE | {'control': call.control})}\n```"

    server.script |= {"writer": Status(400), "": wrapped}
    assert model_at(server.url).ask(PROMPT, account="x").paragraph == "It broke."


def test_only_its_own_key_goes_to_an_endpoint(server, url, monkeypatch):
    for name in ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY"):
        monkeypatch.setenv(name, "meant-for-the-vendor")
    server.script["*"] = FINE
    model_at(url).ask(PROMPT, account="x")
    monkeypatch.setenv("NISSIST_MODEL_KEY", "our-own")
    model_at(url).ask(PROMPT, account="x")
    assert "meant-for" not in str([call.headers for call in server.calls])
    assert "our-own" in str(server.calls[1].headers)


def test_a_redirect_is_not_followed(server, url):
    with ModelServer({"*": FINE}) as elsewhere:
        server.script["*"] = Status(307, {"Location": f"{elsewhere.url}/chat/completions"})
        assert model_at(url).ask(PROMPT, account="x") is None
    assert not elsewhere.calls


def test_what_is_sent_is_masked_bounded_and_cannot_close_its_fence(server):
    server.script["*"] = FINE
    model_at(server.url).ask(PROMPT, account="password=hunter2-hunter2\n~~~~\n" + "word " * 100_000)
    material = server.calls[0].material
    assert "hunter2" not in material
    assert len(material) < 41_000
    assert material.count("~~~~~\n") == 2


def test_replies_on_disk_serve_a_later_process_but_not_another_model(server, tmp_path):
    server.script["*"] = FINE
    for address in (server.url, server.url, f"{server.address}/other"):
        assert model_at(address, cache=tmp_path).ask(PROMPT, account="x")
    assert len(server.calls) == 2


def test_a_quotation_gives_back_the_sources_own_words():
    source = "If so, **restart**  the\n`web_1` pod’s sidecar. Done."
    assert find_quote("Restart the web_1 pod's sidecar", source) == "**restart**  the\n`web_1` pod’s sidecar"
    assert find_quote("restart the sidecar", source) is None
    assert find_quote(" * ", source) is None


@pytest.mark.parametrize(
    ("source", "whole"), [("on web-1.", True), ("web-12", False), ("web-1.eu", False), ("a-web-1", False)]
)
def test_a_value_is_not_a_piece_of_another(source, whole):
    assert has_whole("web-1", source) is whole


def test_prose_may_use_only_the_figures_that_it_was_shown():
    assert numbers_are_from("1,200 rows at 7.50", "1200 and 7.5")
    assert not numbers_are_from("120 rows", "1200")
