from typing import ClassVar

import numpy as np
import pytest
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.retrievers import BaseRetriever

import nissist_kb
from nissist_kb import NissistError


class Topics(BaseEmbedding):
    """A model that knows one synonym, which no other does."""

    def _get_text_embedding(self, text):
        return [3.0 * ("mail" in text or "pigeon" in text), 3.0 * ("replica" in text), 0.1]

    def _get_query_embedding(self, query):
        return self._get_text_embedding(query)

    async def _aget_query_embedding(self, query):
        return self._get_text_embedding(query)


def test_the_retriever_returns_runbooks_in_the_order_of_search(kb):
    retriever = kb.as_retriever(similarity_top_k=2)
    found = retriever.retrieve("stale reads and late mail")
    assert isinstance(retriever, BaseRetriever)
    assert [(n.metadata["step"], n.score) for n in found] == [
        (hit.node.id, hit.score) for hit in kb.search("stale reads and late mail", 2)
    ]
    assert "ReplicaStatus" in retriever.retrieve("replica lag")[0].text


def test_a_llama_index_embedding_replaces_the_default(guides, out):
    nissist_kb.build([guides], out, embedding=Topics())
    assert nissist_kb.load(out, embedding=Topics()).search("pigeon")[0].node.source.path == "mail/backlog.md"


def test_no_secret_reaches_the_embedding(guides, write, out):
    class Spy(Topics):
        sent: ClassVar = []

        def _get_text_embedding(self, text):
            self.sent.append(text)
            return super()._get_text_embedding(text)

    write({"login.md": "# Login fails\n\nConnect with password=correcthorse first.\n\n```bash\nwhoami\n```\n"})
    nissist_kb.build([guides], out, embedding=Spy()).search("login fails with password=batterystaple")
    assert sum("login fails" in text.lower() for text in Spy.sent) == 2
    assert not any("horse" in text or "staple" in text for text in Spy.sent)


def test_an_embedding_that_fails_is_named(guides, out):
    class Unreachable(Topics):
        def _get_text_embedding(self, text):
            raise ConnectionError("refused")

    with pytest.raises(NissistError, match=r"Unreachable.*refused"):
        nissist_kb.build([guides], out, embedding=Unreachable())


def test_another_model_rebuilds_the_vectors(guides, out):
    nissist_kb.build([guides], out, embedding=Topics(model_name="one"))
    assert nissist_kb.load(out, embedding=Topics(model_name="two")).manifest.model == "Topics two"


def test_an_embedding_can_be_named_in_the_environment(guides, out, write, monkeypatch):
    module = "from llama_index.core import MockEmbedding\nmodel = MockEmbedding(embed_dim=4)\n"
    monkeypatch.syspath_prepend(write({"team_models.py": module}, "code"))
    monkeypatch.setenv("NISSIST_EMBEDDING", "team_models:model")
    assert nissist_kb.build([guides], out).manifest.model.startswith("MockEmbedding")


@pytest.mark.parametrize("setting", ["no_such_module:model", "os:sep", "not a name", "."])
def test_a_setting_that_names_no_embedding_is_refused(guides, out, monkeypatch, setting):
    monkeypatch.setenv("NISSIST_EMBEDDING", setting)
    with pytest.raises(NissistError, match=r"NISSIST_EMBEDDING|not a LlamaIndex embedding"):
        nissist_kb.build([guides], out)


def test_the_default_model_gives_a_text_the_same_vector_in_any_company(minilm):
    alone, among = minilm.embed(["disk full"]), minilm.embed(["a much longer text about something else", "disk full"])
    assert np.array_equal(alone[0], among[1])
