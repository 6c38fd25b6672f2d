"""The `saidonce` command's entry point. An agent's hook starts here at every tool call, so it imports little."""

import gc
import io
import os
import signal
import sys


def start() -> int:
    """The installed command. A signal to end unwinds it as Ctrl-C does, which also ends a model's program."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by whoever started us
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from saidonce.core.connect.hook import run

        gc.disable()
        run(sys.argv[2:])
        os._exit(0)  # tidying up would take a tenth of the hook's time
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the products are small, and idle BLAS threads spin
    # Imports and the store make many objects and little garbage. Reading logs makes the most objects, and none.
    gc.set_threshold(500_000 if sys.argv[1:2] in (["scan"], ["turns"]) else 20_000)
    code = main()
    try:
        sys.stdout.flush()
    except OSError:  # `main` has dealt with it, and Python would complain again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # or Python would walk all objects once more as it exits
    return code


def main(arguments: list[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    import typer

    from saidonce.core.errors import EXPECTED, sentence_for

    from .commands import app_for
    from .output import say

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # the locale may not be UTF-8
    try:
        try:
            app = app_for(sys.argv[1:] if arguments is None else arguments)
            typer.main.get_command(app).main(arguments, prog_name="saidonce")
        finally:
            sys.stdout.flush()
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except EXPECTED as error:
        say(f"saidonce: {sentence_for(error)}", colour="red", stream=sys.stderr)
        return 1
    return 0
