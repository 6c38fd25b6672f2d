"""Shell text as the simple commands that it runs, parsed with tree-sitter-bash.

A mention in a heredoc, a quote or a comment is no command. What `sudo`, `bash -c`, `find -exec` and their like run is.
"""

import os
import re
from functools import lru_cache
from importlib.machinery import PathFinder

from tree_sitter import Language, Node, Parser

from .programs import SHELLS, Arguments, wrapped

UNKNOWN = "\0"
"""Stands in a word for what only the shell could know, such as the value of a variable."""
LONGEST = 200_000
"""Characters of shell text that are parsed. What a longer text runs is unknown."""

_DEEPEST = 8
_MOST_WORDS = 2_000
_MOST_COMMANDS = 500
_EXPANSIONS = frozenset({"simple_expansion", "expansion", "arithmetic_expansion", "process_substitution"})
_OWN_FOLDER = frozenset({"subshell", "command_substitution", "process_substitution"})
_NOT_WORDS = frozenset({"variable_assignment", "subshell", "comment", "ERROR"})


def _grammar() -> Language:
    """The compiled module alone. Its package's `__init__` imports more than the hook has time for."""
    package = PathFinder.find_spec("tree_sitter_bash")
    binding = package and PathFinder.find_spec("tree_sitter_bash._binding", package.submodule_search_locations)
    if not (binding and binding.loader and (module := binding.loader.create_module(binding))):
        raise ModuleNotFoundError("tree-sitter-bash is not installed")
    binding.loader.exec_module(module)
    return Language(module.language())


_BASH = _grammar()


class Command:
    """A program with its arguments."""

    def __init__(self, words: list[str], source: str, folder: str, stdin: str, outer: "Command | None") -> None:
        self.words = words
        self.arguments = Arguments(words)
        self.source = source
        """As it was written, with any wrapper."""
        self.folder = folder
        """Where `cd` and `git -C` have led, from the folder in which the text started."""
        self.stdin = stdin
        """Its heredoc, or what an `echo` pipes to it."""
        self.outer = outer
        """The command that runs this one, such as `sudo`."""
        self.written = words
        """Its words as they were typed, quotes and all, after any `NAME=value`."""
        self.in_runner = False
        """It is run by `uv run`, `npx` or the like."""
        self.writes: list[tuple[str, str]] = []
        """The files that it plainly writes, each with the text that goes there, which may be `UNKNOWN`."""


class Script:
    """The commands of a shell text, in the order in which they would run."""

    def __init__(self, text: str) -> None:
        self.commands: list[Command] = []
        self.whole = True
        """False if a part could not be parsed, so that it may run more."""
        self._read(text, "", None, 0)

    def _read(self, text: str, folder: str, outer: Command | None, depth: int) -> None:
        if len(text) > LONGEST or depth > _DEEPEST:
            self.whole = False
            return
        # The grammar takes a backslash at the start of a line, as in `\rm`, for a continuation of the line before.
        text = re.sub(r"\n\\(?=[a-z]{2})", "\n \\\\", text)
        root = Parser(_BASH).parse(text.encode(errors="replace")).root_node
        self.whole &= not root.has_error
        redirects: dict[int, list[Node]] = {}
        last: Command | None = None
        waiting: list[tuple[str, Node, str]] = [("enter", root, "")]
        while waiting:  # no recursion: a long `a && b && …` nests as deep as it is long
            if len(self.commands) >= _MOST_COMMANDS:
                self.whole = False
                return
            step, node, saved = waiting.pop()
            if step == "leave":
                folder = saved
            elif step == "run":
                last = self._simple(node, redirects.get(node.id, []), folder, last, outer, depth)
                if last and last.arguments.program in ("cd", "pushd"):
                    folder = _joined(folder, (last.arguments.positional or ["~"])[0])
            elif node.type == "command_substitution" and (heredoc := _quoted_heredoc(node)):
                waiting.append(("enter", heredoc, ""))  # its `cat` is only a way of quoting
            else:
                if node.type == "command":
                    waiting.append(("run", node, ""))
                elif node.type in _OWN_FOLDER:
                    waiting.append(("leave", node, folder))
                elif node.type == "redirected_statement" and (target := _last_command(node)):
                    redirects.setdefault(target.id, []).extend(node.children_by_field_name("redirect"))
                waiting += [("enter", child, "") for child in reversed(node.named_children) if child.child_count]

    def _simple(
        self, node: Node, redirects: list[Node], folder: str, last: Command | None, outer: Command | None, depth: int
    ) -> Command | None:
        nodes, stdin, targets = _parts(node, redirects)
        words = [_value(each) for each in nodes]
        if words[:2] == ["time", "{"]:  # a keyword that the grammar does not know
            del words[1]
        if not words:
            return None
        if not stdin and last and _is_piped(node):
            stdin = _printed(last.words, last.stdin)
        source = _text(node) + "".join(" " + _text(each).partition("\n")[0] for each in redirects)
        command = Command(words[:_MOST_WORDS], source, folder, stdin, outer)
        assignments = [each for each in node.named_children if each.type == "variable_assignment"]
        command.written = [_text(each) for each in assignments + nodes]
        command.writes = [(target, _printed(words, stdin)) for target in targets]
        self._add(command, depth)
        return command

    def _add(self, command: Command, depth: int) -> None:
        arguments = command.arguments
        program, positional = arguments.program, arguments.positional
        self.commands.append(command)
        if program == "git" and "-C" in command.words[: arguments.first - 1]:
            command.folder = _joined(command.folder, command.words[command.words.index("-C") + 1])
        elif program == "tee":
            command.writes += [(file, command.stdin or UNKNOWN) for file in positional]
        elif program == "sed" and "-i" in arguments.flags:
            files = [word for word in positional if word]  # macOS wants `-i ''`
            command.writes += [(file, UNKNOWN) for file in (files if "-e" in arguments.flags else files[1:])]
        elif program == "eval":
            self._read(" ".join(command.words[1:]), command.folder, command, depth + 1)
        elif program in SHELLS:
            if "-c" in arguments.flags and positional:
                self._read(positional[0], command.folder, command, depth + 1)
            elif command.stdin and (not positional or "-s" in arguments.flags):
                self._read(command.stdin, command.folder, command, depth + 1)
        inner, in_runner = wrapped(command.words, arguments)
        for words in filter(None, inner):
            if depth >= _DEEPEST:
                self.whole = False
            elif len(words) == 1 and " " in words[0]:  # `watch "npm test"`
                self._read(words[0], command.folder, command, depth + 1)
            else:
                each = Command(words, command.source, command.folder, command.stdin, command)
                each.in_runner = in_runner or command.in_runner
                self._add(each, depth + 1)


@lru_cache(maxsize=256)
def parse(text: str) -> Script:
    """The script is shared between callers, so leave it unchanged."""
    return Script(text)


def _parts(command: Node, redirects: list[Node]) -> tuple[list[Node], str, list[str]]:
    """A command's words, its standard input, and the files that its output is sent to."""
    nodes, stdin, targets = [], "", []
    waiting = [*command.named_children, *redirects]
    for node in waiting:
        if node.type == "file_redirect":
            # The grammar takes all the words after `2>/dev/null` for its destination. Only the first is.
            destinations = node.children_by_field_name("destination")
            nodes += destinations[1:]
            if destinations and any(child.type in (">", ">>", "&>", "&>>", ">|") for child in node.children):
                targets.append(_value(destinations[0]))
        elif node.type == "heredoc_redirect":
            nodes += node.children_by_field_name("argument")
            waiting += node.children_by_field_name("redirect")
            stdin = _heredoc(node)
        elif node.type == "herestring_redirect":
            stdin = "".join(map(_value, node.named_children))
        elif node.type not in _NOT_WORDS and not node.is_missing:
            nodes.append(node)
    nodes.sort(key=lambda node: node.start_byte)
    return nodes, stdin, [target for target in targets if not target.startswith("/dev/")]


def _value(node: Node) -> str:
    """A word without its quotes and escapes."""
    kind = node.type
    if kind == "raw_string":
        return _text(node)[1:-1]
    if kind == "ansi_c_string":
        return _text(node)[2:-1].replace("\\n", "\n").replace("\\'", "'")
    if kind in ("command_name", "concatenation"):
        return "".join(map(_value, node.children))
    if kind == "string":
        return _quoted(node)
    if kind == "command_substitution":
        return _heredoc(heredoc).rstrip("\n") if (heredoc := _quoted_heredoc(node)) else UNKNOWN
    return UNKNOWN if kind in _EXPANSIONS else re.sub(r"\\(.)", r"\1", _text(node))


def _quoted(node: Node) -> str:
    """The inside of double quotes. The grammar leaves line breaks out of its pieces, so this goes by offsets."""
    source, at, value = node.text or b"", 1, ""
    for child in node.named_children:
        if child.type != "string_content":
            value += _unescaped(source[at : child.start_byte - node.start_byte])
            value += _text(child).partition("$")[0] if _text(child)[:1].isspace() else ""
            value += _value(child)
            at = child.end_byte - node.start_byte
    return value + _unescaped(source[at:-1])


def _unescaped(piece: bytes) -> str:
    return re.sub(r'\\(?:\n|(["\\$`]))', r"\1", piece.decode(errors="replace"))


def _quoted_heredoc(node: Node) -> Node | None:
    """The heredoc of `$(cat <<'EOF' …)`, which is how agents pass nearly every commit message."""
    statement = node.named_children[0] if node.named_child_count == 1 else node
    body = statement.child_by_field_name("body")
    redirect = statement.child_by_field_name("redirect")
    if body and redirect and _text(body) == "cat" and redirect.type == "heredoc_redirect":
        return redirect
    return None


def _heredoc(redirect: Node) -> str:
    return "".join(_text(child) for child in redirect.named_children if child.type == "heredoc_body")


def _printed(words: list[str], stdin: str) -> str:
    """What a command prints, if that is plain to see."""
    if words == ["cat"] and stdin:
        return stdin
    if words[0] in ("echo", "printf"):
        return " ".join(word for word in words[1:] if word not in ("-e", "-n")).replace("\\n", "\n")
    return UNKNOWN


def _last_command(statement: Node) -> Node | None:
    """The command that a redirect belongs to. The grammar hangs it on the whole list or pipeline before it."""
    node = statement.child_by_field_name("body")
    while node and node.type in ("list", "pipeline", "negated_command") and node.named_children:
        node = node.named_children[-1]
    return node if node and node.type == "command" else None


def _is_piped(node: Node) -> bool:
    while node.prev_sibling is None and node.parent is not None:
        node = node.parent
    return node.prev_sibling is not None and node.prev_sibling.type == "|"


def _joined(folder: str, step: str) -> str:
    return UNKNOWN if step == "-" else step if step.startswith("~") else os.path.join(folder, step)  # noqa: PTH118


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
