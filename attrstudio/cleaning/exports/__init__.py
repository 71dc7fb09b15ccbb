"""The formats of a cleaned set. Each is a file here and a line in `FORMATS`."""

from attrstudio.cleaning.exports import cvat, fiftyone, folders, imagefolder, label_studio, table
from attrstudio.cleaning.exports.format import Format

FORMATS: dict[str, Format] = {
    "folders": folders.FORMAT,
    "csv": table.FORMAT,
    "imagefolder": imagefolder.FORMAT,
    "label-studio": label_studio.FORMAT,
    "cvat": cvat.FORMAT,
    "fiftyone": fiftyone.FORMAT,
}
