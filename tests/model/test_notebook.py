from support.front_end import FrontEnd


def test_a_notebooks_own_llm_drafts_into_the_steps_cell_which_then_waits_for_approval(team, server):
    team.guide("# The conveyor queue backs up\n\nCheck the depth of the queue on the dashboard.")
    team.table("Queues", "Name,Depth", "orders,9071")
    server.script["*"] = {"reason": "Shows the depth.", "language": "kusto", "code": "Queues | project Depth"}
    notebook = FrontEnd(team.folder / "incident.ipynb")
    try:
        notebook.type(
            "from llama_index.llms.openai_like import OpenAILike\n"
            f"nissist_llm = OpenAILike(model='own', api_base='{server.url}', api_key='k', is_chat_model=True)"
        )
        notebook.type("%nissist the conveyor queue backs up")
        step = notebook.last
        notebook.type(f"%nissist --draft {notebook.token}")
        assert "Accept the draft" in notebook.buttons
        assert "Queues | project Depth" in notebook.last.text
        notebook.click("Accept the draft")
        notebook.run(step)
        notebook.run(step)
        assert step.source.endswith("\nQueues | project Depth")
        assert "9071" not in step.text
        notebook.click("Approve and run")
        notebook.run(step)
        assert "9071" in step.text
    finally:
        notebook.kill()
