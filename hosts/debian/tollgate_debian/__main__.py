"""Builds what $TOLLGATE_KIT_REQUEST asks for, and prints the path of the manifest."""

import os
import sys

from tollgate.errors import TollgateError
from tollgate.host.prerequisites import SYSTEM_PATH
from tollgate.kits.kit import KitRequest
from tollgate_debian import assemble

os.environ["PATH"] = os.pathsep.join([*map(str, SYSTEM_PATH), os.environ["PATH"]])
os.umask(0o022)
try:
    print(assemble.kit(KitRequest.model_validate_json(os.environ["TOLLGATE_KIT_REQUEST"])))
except TollgateError as error:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(error.status)
except KeyboardInterrupt:
    sys.exit(130)
