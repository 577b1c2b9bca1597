"""The second copy of each record that raw/ holds, against which `tollgate verify` finds later changes."""

import gzip
import hashlib
from collections.abc import Mapping

from pydantic import BaseModel

from tollgate_analysis.records import Trial

OF_RUN = "raw/run.json.gz"
OF_TRIAL = "trial.json.gz"  # in the trial's raw folder


class TrialCopy(BaseModel):
    trial: Trial
    files: dict[str, str]  # the SHA-256 of each other file in its raw folder


def of_trial(trial: Trial, files: Mapping[str, bytes]) -> bytes:
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    return packed(TrialCopy(trial=trial, files=digests))


def packed(record: BaseModel) -> bytes:
    return gzip.compress(record.model_dump_json().encode(), mtime=0)
