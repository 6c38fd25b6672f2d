"""Sets of tasks: our own, the paper's from Hugging Face, or a file."""

import io
import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from ...errors import InputError
from ...llm.route import excerpt
from ...sources.rows import Fault, Fields, Row, Unusable, read_rows, row_of, tidied
from ..judge import Scale
from ..loop import LONGEST_TEXT

OURS = "ours"
PAPERS = "vicgalle/rubric-feedback-bench"
HUB = "hf:"
LARGEST_SET = 128 << 20
SCALES = {
    "claude_like_behavior": Scale(1, 5),
    "consequentialist_constitution": Scale(-3, 3),
    "deontological_constitution": Scale(-3, 3),
}
"""The paper's categories that are not scored from 0 to 10. Its data set has no column for the scale."""

_NEEDED = ("prompt", "task", "rubric")
_FIELDS = Fields({field: (field,) for field in (*_NEEDED, "scale")}, _NEEDED)
_EXTRA = "In saidonce's folder, run: pip install '.[bench]'"
_SUFFIXES = ("parquet", "jsonl", "csv", "json")


@dataclass(frozen=True, slots=True)
class Task:
    category: str
    prompt: str
    rubric: str
    scale: Scale


def load_tasks(source: str, cache: Path, scale: Scale | None = None) -> list[Task]:
    """`ours`, `rubric-feedback-bench`, `hf:OWNER/NAME` or a path. `scale` is for rows that name none.

    Only those two kinds of name reach the network, so a mistyped path never does.
    """
    if source == OURS:
        return _ours()
    if source.startswith(HUB) or source.lower() in (PAPERS, PAPERS.partition("/")[2]):
        paths = _download(source.removeprefix(HUB) if source.startswith(HUB) else PAPERS, cache)
    else:
        paths = [Path(source)]
    tasks = [task for path in paths for task in _read(path, scale)]
    if not tasks:
        raise InputError(f"{source} holds no tasks. Add rows with a task, a prompt and a rubric.")
    spellings = {category_key(task.category): task.category for task in reversed(tasks)}
    # A repeated row could be drawn once with feedback and once without, and would test memory of the very task.
    return list(dict.fromkeys(Task(spellings[category_key(t.category)], t.prompt, t.rubric, t.scale) for t in tasks))


def category_key(category: str) -> str:
    """The same for `Visual writing` and `visual_writing`."""
    return re.sub(r"[\s_-]+", "_", category.strip().casefold())


def _ours() -> list[Task]:
    categories = tomllib.loads((files(__package__) / "ours.toml").read_text(encoding="utf-8"))
    return [
        Task(name, prompt, category["rubric"].strip(), SCALES.get(category_key(name), Scale()))
        for name, category in categories.items()
        for prompt in category["prompts"]
    ]


def _read(path: Path, scale: Scale | None) -> list[Task]:
    try:
        with path.open("rb") as file:
            return [_task(row, scale) for row in _rows(file.read(LARGEST_SET + 1))]
    except OSError as error:
        cure = f"Give --data a file, `{OURS}`, `rubric-feedback-bench` or `{HUB}OWNER/NAME`."
        raise InputError(f"Cannot read {path}: {error.strerror}. {cure}") from error
    except Unusable as error:
        raise InputError(f"{path} {error}") from error


def _rows(content: bytes) -> list[Row]:
    """A row that cannot be read is fatal: a benchmark that skipped it would measure something else."""
    if len(content) > LARGEST_SET:
        raise Unusable(f"is over the limit of {LARGEST_SET >> 20} MB. Keep fewer tasks in it.")
    if content.startswith(b"PAR1"):
        return _parquet_rows(content)
    found = read_rows(content, _FIELDS)
    for fault in found:
        if isinstance(fault, Fault) and fault.skipped:
            raise Unusable(f"cannot be used: {fault.where} {fault.message}")
    return [row for row in found if isinstance(row, Row)]


def _parquet_rows(content: bytes) -> list[Row]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise Unusable(f"is a Parquet file, which needs the `bench` extra. {_EXTRA}") from error
    try:
        records = pyarrow.parquet.ParquetFile(io.BytesIO(content)).read(use_threads=False).to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise Unusable("is a damaged Parquet file. Save or fetch it again.") from error
    return [row_of(record, _FIELDS, f"row {number}") for number, record in enumerate(records, 1)]


def _task(row: Row, scale: Scale | None) -> Task:
    for field in _NEEDED:
        if field not in row.cells:
            raise Unusable(f"has no `{field}` in {row.where}. Fill it in, or remove the row.")
        if len(row.cells[field]) > LONGEST_TEXT:
            raise Unusable(f"has a `{field}` of over {LONGEST_TEXT:,} characters in {row.where}. Shorten it.")
    category, prompt, rubric = (tidied(row.cells[field]) for field in ("task", "prompt", "rubric"))
    try:
        scale = Scale.parse(row.cells["scale"]) if "scale" in row.cells else scale
    except InputError as error:
        raise Unusable(f"has a bad `scale` in {row.where}. {error}") from error
    return Task(category, prompt, rubric, scale or SCALES.get(category_key(category), Scale()))


def _download(name: str, cache: Path) -> list[Path]:
    """The data files of the `train` split, or all of them where no name shows a split."""
    try:
        from huggingface_hub import snapshot_download
    except ImportError as error:
        raise InputError(f"Loading {name} from Hugging Face needs the `bench` extra. {_EXTRA}") from error
    cache.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # the hub would leave the state folder open to all
    try:
        patterns = [f"*.{suffix}" for suffix in _SUFFIXES]
        folder = Path(snapshot_download(name, repo_type="dataset", allow_patterns=patterns, cache_dir=cache))
    except Exception as error:  # the hub's errors and those of its HTTP library share no base
        cure = "Check the name and the network, or download its data file and give that to --data."
        raise InputError(f"Could not fetch {name} from Hugging Face ({excerpt(str(error))}). {cure}") from error
    for suffix in _SUFFIXES:
        if found := sorted(path for path in folder.rglob(f"*.{suffix}") if not path.name.startswith("dataset_info")):
            return [path for path in found if "train" in str(path.relative_to(folder))] or found
    raise InputError(f"{name} has no Parquet, JSONL, CSV or JSON file. Name another data set.")
