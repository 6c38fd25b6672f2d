"""Rules and writes at the level of `core.memory`, with no review in between."""

from dataclasses import replace

from markdown_it import MarkdownIt

from saidonce.core.config import Places
from saidonce.core.ids import digest, slugify
from saidonce.core.memory.plan import plan_rules
from saidonce.core.memory.targets import choose_targets
from saidonce.core.memory.write import plan_reversal, write_files
from saidonce.core.model import Decision, Rule


def make_rule(config, text, project="", *, file="", section="", **fields):
    fields = {"slug": slugify(text), "kind": "claude-md", "scope": "project", "agents": ("claude-code",)} | fields
    wish = {name: fields[name] for name in ("slug", "kind", "scope", "agents")}
    targets = choose_targets(config, project=str(project), file=str(file), section=section, **wish)
    return Rule(text=text, project=str(project), targets=targets, **{"id": digest(text, length=8)} | fields)


def reworded(rule, text):
    return replace(rule, text=text, status="approved")


def retired(rule):
    return replace(rule, targets=(), status="retired")


def commit(store, edits):
    def record(write):
        store.decisions.put(Decision(id=write, verb="apply", time="", by="dev", write=write))

    return write_files(store, edits, record)


def apply(config, store, *rules):
    """Write the rules, and give them as they then stand."""
    plan = plan_rules(config, rules)
    commit(store, plan.edits)
    changed = {rule.id: rule for rule in plan.rules}
    return [changed.get(rule.id, rule) for rule in rules]


def undo(store):
    """Take back the latest write, and give the notes. A second call is a redo."""
    edits = plan_reversal(Places.under(store.folder.parent), store, store.decisions.all()[-1].write)
    commit(store, edits)
    return [note for edit in edits for note in edit.notes]


def prose(markdown):
    """The text of each paragraph and heading, as an independent reader shows it."""
    inlines = (token for token in MarkdownIt().enable("table").parse(markdown) if token.type == "inline")
    return ["".join(part.content for part in token.children if part.type != "html_inline") for token in inlines]


def tree(folder):
    """Every file and folder below, but for the store."""
    paths = (path for path in folder.rglob("*") if "state" not in path.relative_to(folder).parts)
    return {str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None for path in paths}


def long_file(sections=25):
    """An instruction file of about 40 lines a section, with lists, tables and code."""
    parts = ["# Shop\n\n- Be brief.\n"]
    for number in range(sections):
        rules = "".join(f"- Keep part {number} step {step} small.\n  - Detail {number}.{step}\n" for step in range(8))
        table = "".join(f"| field_{number}_{row} | text |\n" for row in range(number % 12 + 1))
        code = "".join(f"make part-{number}-{row}\n" for row in range(6))
        parts.append(
            f"## Part {number}\n\n{rules}\n| Field | Type |\n|---|---|\n{table}\n### Run\n\n```sh\n{code}```\n"
        )
    return "\n".join(parts)
