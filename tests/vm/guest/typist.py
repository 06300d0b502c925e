"""The installed command line, kept loaded. It takes each command's arguments as a line of JSON."""

import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from io import StringIO
from pathlib import Path

from typer.main import get_command

from optaxon.cli.main import build_app

os.chdir(Path.home())
parser_for = cache(lambda command: get_command(build_app([command])))
for line in sys.stdin:
    arguments = json.loads(line)
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as error:
        try:
            parser_for(arguments[0])(arguments, prog_name="optaxon")
        except SystemExit as ending:
            status = ending.code
        except Exception as failure:
            status = repr(failure)
    print(json.dumps({"status": status, "out": out.getvalue(), "error": error.getvalue()}), flush=True)
