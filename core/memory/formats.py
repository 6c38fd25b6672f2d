"""The forms of memory file, with one record each in `FORMATS`, and what is written for a rule in each."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..markdown import front_matter
from ..markdown.escaping import escape, one_line
from ..model import Form, Kind, Rule, Target

INDEX = "MEMORY.md"
"""The file that lists the entries of an auto-memory folder."""

_INDEX_LINE = 150
_SKILL_DESCRIPTION = 1024
_STEP = re.compile(r"^(?:\d{1,3}[.)]|[-*]) ")


@dataclass(frozen=True, slots=True, kw_only=True)
class Format:
    """Either a file of many rules, one to an item, or, if it has `render`, a file that is one rule."""

    globs_field: str = ""
    """The field of its front matter that confines it to some paths."""
    header: Callable[[list[str]], str] = lambda globs: ""
    """The front matter with which a new file for these patterns starts."""
    render: Callable[[str, str, str, str], str] | None = None
    """The whole file, from its name and the rule's text, why and how."""
    kind: Kind = "claude-md"
    pattern: str = "{}.md"
    """Its path within its folder, with `{}` for its name."""
    needs_pointer: bool = False
    """An agent that does not find it by itself gets a line that points to it, not the rule's words."""

    def name_of(self, file: Path) -> str:
        return file.parent.name if "/" in self.pattern else file.stem

    def renamed(self, file: Path, name: str) -> Path:
        return file.parents[self.pattern.count("/")] / self.pattern.format(name)


def globs_of(scope: str) -> list[str]:
    """The patterns of a `path:` scope; none for another scope."""
    return _split_globs(scope.removeprefix("path:")) if scope.startswith("path:") else []


def _split_globs(text: str) -> list[str]:
    return [glob.strip() for glob in re.findall(r"(?:\{[^{}]*\}|[^,])+", one_line(text)) if glob.strip()]


def globs_in(text: str, form: Form) -> list[str]:
    """The patterns to which a file's front matter confines it; none if it is always loaded."""
    field = FORMATS[form].globs_field
    if not field or (form == "cursor" and front_matter.values(text, "alwaysApply") == ["true"]):
        return []
    globs = [glob for value in front_matter.values(text, field) for glob in _split_globs(value)]
    return [] if form == "copilot-path" and globs == ["**"] else globs


def is_always_loaded(text: str, form: Form) -> bool:
    """Whether a file of items loads in every session, and not only for some paths or on request."""
    if form == "cursor":
        return front_matter.values(text, "alwaysApply") == ["true"]
    return not globs_in(text, form) and (form != "copilot-path" or bool(front_matter.values(text, "applyTo")))


def expand_braces(globs: list[str]) -> list[str]:
    """`*.{ts,tsx}` as two patterns, for the agents that split a list of patterns at every comma."""
    expanded: list[str] = []
    waiting = globs[::-1]
    while waiting and len(expanded) < 1000:
        glob = waiting.pop()
        if braces := re.search(r"\{([^{}]*)\}", glob):
            waiting += [glob[: braces.start()] + each + glob[braces.end() :] for each in braces[1].split(",")][::-1]
        else:
            expanded.append(glob)
    return expanded


def _paths_header(globs: list[str]) -> str:
    return _front("paths:", *(f"  - {front_matter.quote(glob)}" for glob in globs)) if globs else ""


def _apply_to_header(globs: list[str]) -> str:
    return _front(f"applyTo: {front_matter.quote(','.join(expand_braces(globs)) or '**')}")


def _mdc_header(globs: list[str]) -> str:
    if not (joined := ",".join(expand_braces(globs))):
        return _front("description: Project rules", "alwaysApply: true")
    # Such files usually have bare patterns, so quote only those that YAML would misread.
    patterns = joined if re.fullmatch(r"[A-Za-z.][\w.*?/,-]*", joined) else front_matter.quote(joined)
    return _front("description: Rules for the matching files", f"globs: {patterns}", "alwaysApply: false")


def _front(*fields: str) -> str:
    return "\n".join(("---", *fields, "---", ""))


def text_for(rule: Rule, target: Target) -> str:
    """What stands for a rule at one of its targets: its text, or a line that leads an agent to its file."""
    if target.form in WHOLE_FILE:
        return rule.text
    if home := next((each for each in rule.targets if FORMATS[each.form].needs_pointer), None):
        file = Path(home.file)
        if rule.scope != "user" and rule.project and file.is_relative_to(rule.project):
            file = file.relative_to(rule.project)
        return f"Read {_code(file.as_posix())} when this comes up: {shorten(opening(rule.text, home.form), 80)}"
    if target.form == "list" and (globs := globs_of(rule.scope)):
        return f"In {', '.join(map(_code, globs))}: {rule.text}"
    return rule.text


def _code(text: str) -> str:
    return f"`{text.replace('`', '')}`"


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters, cut at a word."""
    text = one_line(text)
    return text if len(text) <= limit else text[: limit - 1].rsplit(" ", 1)[0].rstrip(" ,;:") + "…"


def title_of(name: str) -> str:
    """`use-pnpm` as `Use pnpm`."""
    return " ".join(re.findall(r"[^\W_]+", name)).capitalize()


def render_auto_memory(name: str, text: str, why: str = "", how: str = "") -> str:
    """An auto-memory entry, for the file `name`.md."""
    fields = _front(f"name: {_name(name)}", f"description: {front_matter.quote(text)}", "metadata:", "  type: feedback")
    return f"{fields}\n{_body(text, why, how)}"


def render_index_line(name: str, text: str) -> str:
    """The entry's line in MEMORY.md, without its bullet."""
    link = f"[{shorten(title_of(name), 32)}]({name}.md) — "
    return link + escape(shorten(text, max(40, _INDEX_LINE - 2 - len(link))))


def render_skill(name: str, text: str, why: str = "", how: str = "") -> str:
    """A SKILL.md for the folder `name`. Further lines of `text`, or else several of `how`, become numbered steps."""
    fields = _front(f"name: {_name(name)}", f"description: {front_matter.quote(description_of(text))}")
    steps = _filled_lines(text)[1:]
    if not steps and len(_filled_lines(how)) > 1:
        steps, how = _filled_lines(how), ""
    numbered = "".join(f"{number}. {escape(_STEP.sub('', step))}\n" for number, step in enumerate(steps, 1))
    procedure = f"\n## Steps\n\n{numbered}" if steps else ""
    return f"{fields}\n# {title_of(name)}\n\n{_body(opening(text, 'skill'), why, how)}{procedure}"


def opening(text: str, form: Form) -> str:
    """The part of a rule that stands as one item: all of it, but for the steps of a skill."""
    return "".join(_filled_lines(text)[:1]) if form == "skill" else text


def _filled_lines(text: str) -> list[str]:
    return [line for line in map(one_line, text.splitlines()) if line]


def description_of(text: str) -> str:
    """An agent has this in view in every session, so it leaves out the steps."""
    return shorten(opening(text, "skill"), _SKILL_DESCRIPTION)


def _render_note(name: str, text: str, why: str, how: str) -> str:
    return f"# {title_of(name)}\n\n{_body(text, why, how)}"


def render_file(rule: Rule, target: Target) -> str:
    """The content of a file that is one rule."""
    form = FORMATS[target.form]
    return (form.render or _render_note)(form.name_of(Path(target.file)), rule.text, rule.why, rule.how)


def _name(name: str) -> str:
    is_plain = re.fullmatch(r"[a-z][a-z0-9]*(?:-[a-z0-9]+)+", name)  # YAML reads `no` or `12` as something else
    return name if is_plain else front_matter.quote(name)


def _body(text: str, why: str, how: str) -> str:
    reasons = (f"**{label}:** {part}" for label, part in (("Why", why), ("How to apply", how)) if one_line(part))
    return "\n\n".join(map(escape, (text, *reasons))) + "\n"


FORMATS: dict[Form, Format] = {
    "list": Format(),
    "claude-rule": Format(globs_field="paths", header=_paths_header),
    "cursor": Format(globs_field="globs", header=_mdc_header),
    "copilot-path": Format(globs_field="applyTo", header=_apply_to_header),
    "skill": Format(render=render_skill, kind="skill", pattern="{}/SKILL.md", needs_pointer=True),
    "note": Format(render=_render_note, kind="note", needs_pointer=True),
    "auto-memory": Format(render=render_auto_memory, kind="memory"),
}
WHOLE_FILE = tuple(form for form, each in FORMATS.items() if each.render)
"""The forms in which a file is one rule."""
