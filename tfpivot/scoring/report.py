"""report.html: one self-contained page that says whether to trust a run's model."""

import base64
import io
import logging
import unicodedata
from collections import Counter
from pathlib import Path

import jinja2
from PIL import ImageOps

from tfpivot import __version__
from tfpivot.data.photos import open_photo
from tfpivot.errors import UserError
from tfpivot.files import replacing
from tfpivot.scoring import charts, projection, verdicts
from tfpivot.scoring.findings import PICTURE, Findings
from tfpivot.scoring.metrics import METRIC_NAMES
from tfpivot.text import flags

log = logging.getLogger(__name__)

THUMBNAIL_PIXELS = 144
PHOTOS_PER_WORD = 3


def write_report(path: Path, findings: Findings) -> None:
    assessed = {assessment.outputs.direction for assessment in findings.assessments}
    languages = {language for direction in findings.directions for language in direction}
    photos = {photo for word in findings.words for photo in word.photos[:PHOTOS_PER_WORD]}
    page = _template().render(
        findings=findings,
        assessments=findings.assessments,
        unassessed=[direction for direction in findings.directions if direction not in assessed],
        gains=charts.stage_gains(findings.stages, languages),
        curves=charts.learning_curves(findings.history, languages),
        spans=charts.stage_spans(findings.history),
        space=projection.project(findings.space) if findings.space else None,
        thumbnails={photo: _thumbnail(photo) for photo in sorted(photos)},
    )
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))  # a file's name need not be valid Unicode


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tfpivot.scoring"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(writing_direction=_writing_direction, number=_number)
    environment.globals.update(
        version=__version__,
        plot=charts,
        SPACE_SIZE=projection.SIZE,
        verdicts=verdicts,
        METRIC_NAMES=METRIC_NAMES,
        PHOTOS_PER_WORD=PHOTOS_PER_WORD,
        PICTURE=PICTURE,
        flags=flags,
    )
    return environment.get_template("report.html")


def _writing_direction(text: str) -> str:
    """`auto` goes by the first letter, which misreads Hebrew that opens with a Latin name."""
    classes = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if classes["R"] + classes["AL"] > classes["L"] else "auto"


def _number(value: float) -> str:
    if abs(value) >= 1e6 or 0 < abs(value) < 0.01:
        return f"{value:.2g}"
    return f"{value:,.{0 if abs(value) >= 1000 else 2}f}"


def _thumbnail(path: Path) -> str | None:
    try:
        photo = ImageOps.fit(open_photo(path), (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
    except UserError as error:
        log.warning("Left out of the report: %s", error)
        return None
    photo.info.clear()  # the page gets passed on; the photo's comments should not go with it
    jpeg = io.BytesIO()
    photo.save(jpeg, "JPEG", quality=70)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
