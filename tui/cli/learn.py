"""The learning loop and its benchmark: `learn` and `bench`."""

import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from saidonce.core.errors import InputError, ModelError

from .options import working_project
from .output import Json, Yes, confirm, opened, print_json, say, warn
from .scan import Command, DistillerChoice, MaxCost, MaxTokens, configure

if TYPE_CHECKING:
    from saidonce.core.config import Config

commands = typer.Typer()


class ProtocolChoice(StrEnum):
    related = "related"
    mixed = "mixed"
    both = "both"


Route = Annotated[
    DistillerChoice | None,
    typer.Option("--distiller", help="The route to the model: anthropic or command. Naming one is consent to use it."),
]
Model = Annotated[str, typer.Option(metavar="NAME", help="The model that answers, judges and takes notes.")]


@commands.command()
def learn(
    task: Annotated[str, typer.Argument(help="What the agent is to do; - reads it from standard input.")],
    rubric: Annotated[
        Path | None, typer.Option(metavar="FILE", help="What the judge looks for. The agent never sees it.")
    ] = None,
    own: Annotated[bool, typer.Option("--self", help="With no judge, let the agent critique its own answer.")] = False,
    ungated: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep notes as files in this folder, with no review.")
    ] = None,
    scale: Annotated[str, typer.Option(metavar="LOW-HIGH", help="The range of the score.")] = "0-10",
    distiller: Route = None,
    command: Command = "",
    model: Model = "",
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    as_json: Json = False,
) -> None:
    """Have an agent answer a task, be judged, and propose a lesson."""
    from saidonce.core import learn as loop

    from .learn_report import print_outcome

    if own == bool(rubric):
        raise InputError("Give either --rubric FILE, for a judge, or --self, for the agent to critique its own answer.")
    ends = loop.Scale.parse(scale)
    with opened(configure(distiller, command, model, max_cost, max_tokens)) as review:
        client = review.open_client()
        outcome = loop.learn(
            review,
            client,
            _piped_task() if task == "-" else task,
            rubric,
            project=working_project(),
            scale=ends,
            ungated=ungated,
            observe=lambda tool: say(tool, stream=sys.stderr),
        )
        if as_json:
            print_json(outcome)
        else:
            print_outcome(review, outcome, ungated)
    if outcome.failure:
        raise ModelError(outcome.failure)


@commands.command()
def bench(
    data: Annotated[
        str,
        typer.Option(
            metavar="SET", help="ours, rubric-feedback-bench, hf:OWNER/NAME, or a CSV, JSONL or Parquet file."
        ),
    ] = "ours",
    protocol: Annotated[
        ProtocolChoice, typer.Option(help="One category's tasks in a row, or a mix of all.")
    ] = ProtocolChoice.both,
    category: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this category; its start is enough. Repeatable.")
    ] = None,
    tasks: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Tasks with feedback in a chain: 3 related, or 12 mixed.")
    ] = None,
    feedback_off: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Further tasks with feedback off: 2 related, or 5 mixed.")
    ] = None,
    repeats: Annotated[int, typer.Option(metavar="N", min=1, max=100, help="Draw each chain this many times.")] = 1,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides which tasks are drawn, and their order.")] = 0,
    from_memory: Annotated[
        bool, typer.Option("--from-memory", help="Start the memory arm from a copy of your approved rules.")
    ] = False,
    scale: Annotated[str, typer.Option(metavar="LOW-HIGH", help="The range of scores, for rows with no `scale`.")] = "",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the run and its results here.")] = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Say what it would cost. Asks no model.")] = False,
    distiller: Route = None,
    command: Command = "",
    model: Model = "",
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Compare memory with rewriting, and with no feedback. Run it again to resume."""
    from saidonce.core.learn import Scale
    from saidonce.core.learn import bench as experiment
    from saidonce.core.llm import open_route

    from . import learn_report

    config = configure(distiller, command, model, max_cost, max_tokens)
    route = open_route(_priced(config) if estimate else config)
    chains = experiment.draw_chains(
        experiment.load_tasks(data, config.places.state / "datasets", Scale.parse(scale) if scale else None),
        protocols=[name for name in experiment.PROTOCOLS if protocol in (name, "both")],
        categories=[name for each in category or () for name in each.split(",")],
        with_feedback=tasks,
        feedback_off=feedback_off,
        repeats=repeats,
        seed=seed,
    )
    with opened(config) as review:
        design = experiment.Design(
            data=data,
            seed=seed,
            model=route.model("writer"),
            route=config.model.command if route.name == "command" else config.model.base_url,
            chains=chains,
            notes=experiment.reviewed_notes(review, working_project()) if from_memory else {},
        )
        run = experiment.Bench(design, config.places.state, out)
        cost = experiment.estimate(design, run.remaining(), route.price("writer"))
        learn_report.print_estimate(run, cost, alone=estimate, as_json=as_json)
        if estimate:
            return
        if cost.requests and sys.stdin and sys.stdin.isatty() and not confirm("Run it?", yes):
            warn("Nothing was sent.")
            return
        report = run.run(review.open_client(config), config.model.concurrency, learn_report.print_attempt)
    if not experiment.save_charts(report):
        warn("The plots were not saved as SVG: that needs the `bench` extra.")
    if as_json:
        print_json(report)
    else:
        learn_report.print_report(report)
    if report.failure:
        raise ModelError(report.failure)


def _piped_task() -> str:
    from saidonce.core.learn.loop import LONGEST_TEXT

    return sys.stdin.buffer.read(8 * LONGEST_TEXT).decode("utf-8-sig", "replace") if sys.stdin else ""


def _priced(config: "Config") -> "Config":
    """An estimate sends nothing, so where no route is named it may go by the API's prices."""
    return replace(config, distiller="anthropic") if config.distiller == "offline" else config
