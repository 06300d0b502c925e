"""What is on the station's disk: the model, calibrations, the recording, and room for more."""

import shutil
import time
from collections.abc import Iterator

from ...core.errors import UserError
from ...core.reasons import ADVICE, CALIBRATION_REASONS, Reason, in_order
from ...formats.recording.reader import Recording
from ...formats.sealed import read_sealed
from ...models.frozen import FrozenModel
from ...models.model_file import load_model
from ..store.calibrations import CLOCK_SLACK_S, CalibrationStore
from ..store.choices import Choices, StoredChoices
from .access import nearest_folder
from .case import Case
from .finding import Finding, failed, ok, skipped, warning

_MODEL_REASONS = [reason for reason in Reason if reason.startswith("model_")]
_CALIBRATE = "`optaxon ctl dark` and `optaxon ctl reference`"


def model(case: Case) -> Iterator[Finding]:
    # Read even where another has been swapped in: the daemon does not start without it.
    configured = load_model(case.configuration.model) if case.configuration.model else None
    model_id = case.status.model_id if case.status else _next_model_id(case, configured)
    if model_id is None:
        yield warning("There is none, so there are no verdicts. Load one with `optaxon ctl model FILE`.")
        return
    frozen = configured if configured and configured.id == model_id else _swapped_in(case, model_id)
    objections = _objections(case, frozen) if frozen else []
    if case.status:
        objections += [reason for reason in case.status.withheld if reason in _MODEL_REASONS]
    if objections:
        yield from (warning(ADVICE[reason]) for reason in in_order(objections))
    elif frozen or case.status:
        yield ok(f"Model {model_id} {'is in use' if case.status else 'loads'}.")
    else:
        yield skipped("The last run named its model's file. Add --model or --config to check it.")


def _next_model_id(case: Case, configured: FrozenModel | None) -> str | None:
    """Of the model that the daemon would start with. With none named, it is taken to start as it last did."""
    memory, choices = case.memory(), Choices(model_id=configured and configured.id)
    if memory is None:
        return choices.model_id
    if not (case.config_path or configured):
        choices = memory.configured
    return memory.recall(case.device or "", choices, set(case.flagged)).model_id


def _swapped_in(case: Case, model_id: str) -> FrozenModel | None:
    """The station keeps a copy only of a model given by `ctl model`."""
    path, memory = case.folder.model_file(model_id), case.memory()
    if not path.exists() and (memory is None or memory.configured.model_id == model_id):
        return None
    try:
        return load_model(path)
    except UserError:
        raise UserError(
            f"The station's copy of its model, {path}, is missing or damaged. Load it again with `optaxon ctl model`."
        ) from None


def _objections(case: Case, frozen: FrozenModel) -> list[Reason]:
    """Those that can be known with no instrument open."""
    real = (case.device or "").startswith(("usb:", "serial:"))
    found = {
        Reason.MODEL_QUANTITY: real and frozen.takes is None,
        Reason.MODEL_UNVALIDATED: not frozen.beat_chance,
        Reason.MODEL_SIMULATED: real and frozen.origin == "simulated",
    }
    return [reason for reason, applies in found.items() if applies]


def calibration(case: Case) -> Iterator[Finding]:
    shelves, findings = [], []
    for path in sorted(case.folder.calibrations.glob("[0-9a-f]" * 16 + ".json")):
        try:
            shelves.append(read_sealed(path, CalibrationStore))
        except UserError as error:
            findings.append(failed(f"{error} With the daemon running, take them again: {_CALIBRATE}."))
    if case.folder.memory.exists():
        try:
            read_sealed(case.folder.memory, StoredChoices)
        except UserError as error:
            findings.append(failed(f"{error} Set the exposure, probe and model again with `optaxon ctl`."))
    yield from findings
    status = case.status
    if (case.device or "").startswith("replay:"):
        yield skipped("A replay needs none from this station.")
    elif status and status.quality:
        lacking = [warning(ADVICE[reason]) for reason in status.withheld if reason in CALIBRATION_REASONS]
        yield from lacking or [ok(f"It is current for {status.settings.integration_ms:g} ms and {status.probe}.")]
    elif not findings:
        yield _by_age(case, shelves)


def _by_age(case: Case, shelves: list[CalibrationStore]) -> Finding:
    rules, now_s = case.configuration.quality, time.time()
    dark_ages_s = [now_s - dark.taken_unix_s for shelf in shelves for dark in shelf.darks]
    reference_ages_s = [now_s - reference.taken_unix_s for shelf in shelves for reference in shelf.references]
    if any(age_s < -CLOCK_SLACK_S for age_s in dark_ages_s + reference_ages_s):
        return warning(f"One is dated in the future. Set the clock (`timedatectl`), then run {_CALIBRATE}.")
    darks = sum(now_s - dark.taken_unix_s <= dark.max_age_s(rules) for shelf in shelves for dark in shelf.darks)
    references = sum(age_s <= rules.reference_max_age_s for age_s in reference_ages_s)
    counted = f"{darks} dark(s) and {references} reference(s) are in date."
    if darks and (references or not rules.needs_reference):
        return ok(counted)
    return warning(f"{counted} Once frames arrive, run {_CALIBRATE}.")


def recording(case: Case) -> Iterator[Finding]:
    path = case.folder.recording
    for kept in case.folder.damaged_recordings:
        yield warning(
            f"{kept} was set aside as damaged. Salvage it with `optaxon export --station`, then move it away."
        )
    if not path.exists():
        yield ok("There are no measurements yet.")
        return
    damage: list[str] = []
    with Recording(path, damage.append) as opened:
        sound = opened.verify()
    if damage:  # not named, since the names hold subjects' codes and this output gets passed round
        yield failed(f"{len(damage)} part(s) are damaged. List them with `optaxon records verify`, and use a backup.")
    else:
        yield ok(f"{sound} measurement(s) pass their checksums.")


def disk(case: Case) -> Iterator[Finding]:
    options = case.configuration.recording
    free_mb = shutil.disk_usage(nearest_folder(case.folder.path)).free / 1e6
    free = f"{free_mb:,.0f} MB is free"
    if free_mb < options.least_free_mb:
        yield failed(f"Only {free}, under least_free_mb. Run `optaxon records backup`, and make room.")
        return
    to_come_mb = 0.0
    if options.continuous and case.reach != "forbidden":
        used_bytes = sum(path.stat().st_size for path in case.folder.continuous.glob("*.sqlite"))
        to_come_mb = options.continuous_max_mb - used_bytes / 1e6
    if free_mb - to_come_mb < options.least_free_mb:
        yield warning(f"{free}, so continuous recording will pause before its cap. Lower continuous_max_mb.")
    else:
        yield ok(f"{free}.")
