// The bridge runs a cell when the kernel asks, and copies each cell's record into its metadata so that
// it outlives "Run All". It holds no authority: the kernel alone decides what a cell may do.
// This file follows JupyterLab's loader convention by hand, so it needs no build step.
(() => {
  const NAME = "nissist-bridge";
  const MAGIC = /^\s*%%?nissist\b/m;

  function keepRecord(cell) {
    const outputs = cell.model.outputs?.toJSON() ?? [];
    const parts = outputs.map((output) => output.metadata?.nissist).filter(Boolean);
    if (parts.length) {
      cell.model.setMetadata("nissist", { ...parts[0], events: parts.flatMap((part) => part.events) });
    }
  }

  function connect(panel, NotebookActions) {
    const { content: notebook, sessionContext } = panel;
    const followUps = new Map();
    const marked = new WeakSet();

    async function run(cell) {
      if (!cell) return;
      await NotebookActions.runCells(notebook, [cell], sessionContext);
    }

    // Requests say that the bridge is here, and replies say which step's cell to run next.
    function markRequests() {
      const kernel = sessionContext.session?.kernel;
      if (!kernel || marked.has(kernel)) return;
      marked.add(kernel);
      const requestExecute = kernel.requestExecute.bind(kernel);
      kernel.requestExecute = (content, disposeOnDone, metadata) => {
        if (!metadata?.cellId || !MAGIC.test(content.code)) return requestExecute(content, disposeOnDone, metadata);
        const future = requestExecute(content, disposeOnDone, { ...metadata, nissist_bridge: true });
        const note = (reply) => followUps.set(metadata.cellId, reply.content.payload?.find((p) => p.source === NAME));
        future.done.then(note, () => {});
        return future;
      };
    }

    async function afterRun(_, { notebook: ranIn, cell }) {
      if (ranIn !== notebook || !cell.model) return;
      keepRecord(cell);
      const followUp = followUps.get(cell.model.id);
      followUps.delete(cell.model.id);
      if (!followUp) return;
      const index = notebook.widgets.indexOf(cell);
      const nearestFirst = [...notebook.widgets.slice(index), ...notebook.widgets.slice(0, index)];
      const next = nearestFirst.find((c) => c.model.sharedModel.getSource().split("\n")[0] === followUp.header);
      if (!next) return;
      // Follow along, unless the engineer has gone to work in some other cell.
      const active = notebook.activeCell;
      const following = active === cell || !active?.model.sharedModel.getSource();
      if (following) notebook.activeCellIndex = notebook.widgets.indexOf(next);
      await run(next);
      // No part of a command that waits for approval may lie out of sight.
      next.ready.then(() => next.editor?.setOption("lineWrap", true));
      if (following && notebook.activeCell === next) reveal(next);
    }

    // Widgets are drawn a moment after the cell has run, and make it taller.
    function reveal(cell) {
      const scroll = () => notebook.activeCell === cell && cell.node.scrollIntoView({ block: "nearest" });
      const observer = new ResizeObserver(scroll);
      notebook.scrollToCell(cell, "auto").then(() => observer.observe(cell.node), () => {});
      setTimeout(() => observer.disconnect(), 600);
    }

    function onMessage(_, message) {
      const asked = message.header.msg_type === "comm_msg" && message.content.data?.content?.nissist;
      // With the notebook open in two tabs, only the one that was clicked in acts.
      if (asked && message.parent_header.session === sessionContext.session?.kernel?.clientId) {
        const cell = notebook.widgets.find((c) => c.model.id === asked.run);
        if (cell && MAGIC.test(cell.model.sharedModel.getSource())) run(cell);
      }
    }

    markRequests();
    sessionContext.kernelChanged.connect(markRequests);
    sessionContext.iopubMessage.connect(onMessage);
    NotebookActions.executed.connect(afterRun);
    panel.disposed.connect(() => NotebookActions.executed.disconnect(afterRun));
  }

  let shared;
  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB[NAME] = {
    init(scope) {
      shared = scope;
    },
    async get() {
      const { INotebookTracker, NotebookActions } = (await Object.values(shared["@jupyterlab/notebook"])[0].get())();
      const plugin = {
        id: `${NAME}:plugin`,
        autoStart: true,
        requires: [INotebookTracker],
        activate(_, tracker) {
          tracker.forEach((panel) => connect(panel, NotebookActions));
          tracker.widgetAdded.connect((_, panel) => connect(panel, NotebookActions));
        },
      };
      return () => ({ __esModule: true, default: plugin });
    },
  };
})();
