"""The program's entry point. It imports next to nothing until Ctrl-C is handled."""

import io
import os
import sys

from tollgate import interrupts


def _use_utf8() -> None:
    """Switches to UTF-8, which results, definitions and users' files have in every locale.

    Only output to a terminal keeps the locale's encoding.
    """
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        os.environ["PYTHONUTF8"] = "1"  # the programs that build the kit inherit it
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    import locale

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=locale.getencoding() if stream.isatty() else None, errors="replace")


def main() -> None:
    try:
        interrupts.install()
        _use_utf8()
        from tollgate import commands

        status = commands.execute()
    except BaseException:
        # Libraries turn an interrupt into errors of their own, above all while they are imported.
        if interrupts.seen():
            print("Interrupted.", file=sys.stderr)
            sys.exit(interrupts.STATUS)
        if not isinstance(sys.exception(), Exception):
            raise
        sys.excepthook(*sys.exc_info())
        # Python's own status would be 1, which from `compare` means a regression.
        status = os.EX_SOFTWARE
    sys.exit(interrupts.STATUS if interrupts.seen() else status)
