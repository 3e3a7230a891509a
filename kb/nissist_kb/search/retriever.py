"""The knowledge base as a LlamaIndex retriever, for use in other applications."""

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from nissist_kb.knowledge import Hit, KnowledgeBase


class NissistRetriever(BaseRetriever):
    """Retrieves whole runbooks, ranked as `KnowledgeBase.search` ranks them. It needs no language model or key."""

    def __init__(self, kb: KnowledgeBase, similarity_top_k: int = 5) -> None:
        super().__init__()
        self.kb = kb
        self.similarity_top_k = similarity_top_k

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return [self._convert(hit) for hit in self.kb.search(query_bundle.query_str, self.similarity_top_k)]

    def _convert(self, hit: Hit) -> NodeWithScore:
        runbook = self.kb.runbook(hit.node.runbook)
        metadata = {
            "title": runbook.title,
            "path": runbook.source.path,
            "line": runbook.source.line,
            "step": hit.node.id,
            "intent": hit.node.intent,
        }
        return NodeWithScore(node=TextNode(id_=runbook.id, text=runbook.text, metadata=metadata), score=hit.score)
