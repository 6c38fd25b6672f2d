"""What VS Code and the editors made from it, such as Cursor, have in common."""

import os
import re
import sys
from pathlib import Path
from urllib.parse import unquote

from ..config import Places
from ..logs.jsonl import as_text, read_object, text_at


def user_folders(places: Places, *editors: str) -> list[Path]:
    """The `User` folder of each of these editors that is installed; else where the first one's would be."""
    usual = {
        "linux": places.folder("XDG_CONFIG_HOME", places.home / ".config"),
        "darwin": places.home / "Library" / "Application Support",
        "win32": places.folder("APPDATA", places.home / "AppData" / "Roaming"),
    }
    folders = (base / editor / "User" for base in usual.values() for editor in editors)
    installed = [folder for folder in folders if os.access(folder, os.F_OK)]
    return installed or [usual.get(sys.platform, usual["linux"]) / editors[0] / "User"]


def path_of(uri: object) -> str:
    """The path in a URI, which may be text or an object. For a remote folder it is the path on that machine."""
    path = text_at(uri, "fsPath") or text_at(uri, "path")
    path = path or unquote(re.sub(r"^[\w+.-]+://[^/]*", "", text_at(uri, "external") or as_text(uri)))
    return path[1:] if re.match(r"/[A-Za-z]:", path) else path


def workspace_folder(storage: Path) -> str:
    """The folder that is open in the workspace whose state is in `storage`, a folder of `workspaceStorage`."""
    workspace = read_object(storage / "workspace.json")
    return path_of(workspace.get("folder")) or path_of(workspace.get("workspace")).rpartition("/")[0]
