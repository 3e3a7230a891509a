"""The loop, as one pure function: a record and a command in, the record with new events out."""

from typing import assert_never

from nissist_kernel.loop import answers, branching, consulting, intake, proposal, resumption
from nissist_kernel.loop import commands as do
from nissist_kernel.loop.world import World
from nissist_kernel.record import events as ev
from nissist_kernel.record.record import Record


def advance(record: Record, command: do.Command, world: World) -> Record:  # noqa: C901 - one line a command
    match command:
        case do.Report(text, guide):
            return branching.pass_answered(intake.take_report(record, world, text, guide), world)
        case do.Judge():
            return branching.pass_answered(branching.judge(record, world), world)
        case do.Fill(values):
            return answers.fill(record, world, values)
        case do.Edit(code):
            return proposal.edit(record, world, code)
        case do.Draft():
            return answers.draft_code(record, world)
        case do.Accept():
            return answers.accept(record, world)
        case do.Ask(text):
            return consulting.ask(record, world, text)
        case do.Refresh():
            return proposal.revise(record, world)
        case do.Pause():
            return proposal.pause(record, world)
        case do.Skip(reason, branch):
            return answers.skip(record, world, reason, branch)
        case do.Done():
            return answers.perform(record, world, command)
        case do.Choose(position, closes=True):
            return answers.close_with(record, world, position)
        case do.Choose(position):
            return answers.choose(record, world, position)
        case do.GoTo(node):
            return answers.go_to(record, world, node)
        case do.Overrule(step, branch):
            return answers.take_branch(record, world, step, branch)
        case do.Recheck():
            return answers.recheck(record, world)
        case do.Mark(subject, verdict):
            return answers.mark(record, world, subject, verdict)
        case do.Pin(clock, connection):
            return proposal.replan(record.then(ev.Pinned(clock=clock, connection=connection)), world)
        case do.Note(text):
            return record.then(ev.Noted(text=text))
        case do.Resume():
            return resumption.resume(record, world)
        case do.Reopen():
            return resumption.reopen(record, world)
        case do.Resolve(resolution, text):
            return consulting.resolve(record, world, ev.Resolved(resolution=resolution, text=text))
    assert_never(command)
