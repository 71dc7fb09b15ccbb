"""Copy the set as the decisions leave it. The originals are only read."""

import secrets
import shutil
from collections import Counter
from pathlib import Path

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.collect.credits import CREDITS_NAME, credits_beside, write_credits
from attrstudio.images.output import output_stem
from attrstudio.images.picture import Picture
from attrstudio.review.decisions import EXCLUDE, NEGATIVE, POSITIVE, UNSURE, Decisions
from attrstudio.review.review_set import ReviewSet


def check_destination(folder: Path) -> None:
    """Left-overs of an earlier export would bring wrong labels back, and deleting them is not up to us."""
    if folder.exists() and not (folder.is_dir() and next(folder.glob("[!.]*"), None) is None):
        raise AttrstudioError(f"{folder} is not empty. Choose a new or empty folder for the cleaned set.")


def export_cleaned(found: ReviewSet, decisions: Decisions, folder: Path, observer: Observer = ignore) -> str:
    """Fill positive/, negative/ and unsure/, whole or not at all, and return a sentence on it."""
    check_destination(folder)
    kept = {}
    for entry in found.entries:
        decision = decisions.get(entry.digest, entry.label if len(entry.labels) == 1 else UNSURE)
        if entry.readable and decision != EXCLUDE:
            kept[entry.picture] = decision
    uses = Counter(picture.name.casefold() for picture in kept)
    credits = credits_beside(picture.path for picture in kept)
    partial = folder / f".attrstudio-{secrets.token_hex(6)}.partial"
    try:
        for label in {POSITIVE, NEGATIVE, *kept.values()}:
            (partial / label).mkdir(parents=True)
        credited = {}
        for picture, label in counted(kept.items(), len(kept), "Copying pictures", observer):
            unique = uses[picture.name.casefold()] == 1
            name = f"{label}/{picture.name if unique else output_stem(picture) + picture.path.suffix[:12]}"
            shutil.copyfile(picture.path, partial / name)
            if Picture.from_file(partial / name) != picture:
                raise AttrstudioError(f"{picture.path} has changed since it was reviewed.")
            if picture.digest in credits:
                credited[name] = credits[picture.digest]
        if credited:
            write_credits(credited, partial / CREDITS_NAME)
        for child in list(partial.iterdir()):
            child.rename(folder / child.name)
    except OSError as error:
        raise AttrstudioError(f"Cannot copy {error.filename or 'the set'}: {error.strerror}.") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    counts = Counter(kept.values())
    sets = ", ".join(f"{counts[label]} {label}" for label in (POSITIVE, NEGATIVE, UNSURE))
    return f"Copied to {folder}: {sets}; {len(found.entries) - len(kept)} left out."
