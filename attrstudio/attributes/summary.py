"""An attribute as plain data and as text."""

from dataclasses import asdict

from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import Report
from attrstudio.features.cues.own import missing_sentence


def summary(attribute: Attribute) -> dict[str, object]:
    model = attribute.model
    return {
        "name": attribute.name,
        "method": model.method,
        "sentence": model.sentence,
        "resembles": list(attribute.resembles),
        "active": [cue.key for cue in model.cues if cue.active],
        **model.structure(),
        "threshold": model.threshold,
        "settings": asdict(attribute.settings),
        "report": asdict(attribute.report),
    }


def wrong_labels_text(report: Report) -> str:
    if report.wrong_share is None:
        return "cannot tell"
    if report.wrong_range is None:
        return f"about {report.wrong_share:.0%}"
    return f"about {report.wrong_share:.0%} ({100 * report.wrong_range[0]:.0f}–{report.wrong_range[1]:.0%})"


def shortcut_remedy_text(report: Report) -> str:
    """What was done about the shortcuts, and what that did to the AUC."""
    if report.auc_with_shortcuts is None:
        return "It could not be learnt without this, so the model may rely on it."
    return (
        "It was learnt with the sets made alike in this: "
        f"AUC {report.auc:.2f}, against {report.auc_with_shortcuts:.2f} as they are."
    )


def summary_text(attribute: Attribute) -> str:
    model, report = attribute.model, attribute.report
    activations = sorted(attribute.history[-1].activations, key=lambda item: -item.gain)
    counts = {
        "generated negatives": report.generated_negatives,
        "pasted positives": report.pasted_positives,
        "masks": report.masks,
        "guessed from the words": report.guessed,
    }
    auc = "unknown until more pictures are labelled"
    if report.auc is not None:
        basis = "held out" if report.held_out else "on the training pictures"
        auc = f"{report.auc:.3f} {basis}, against your labels"
    rows = {
        "Method": f"{model.method}: {model.title}",
        "Resembles": ", ".join(attribute.resembles),
        "Active": ", ".join(f"{item.title} ({item.gain:+.3f})" for item in activations)
        or ", ".join(cue.title for cue in model.cues if cue.active)
        or "nothing",
        "Pictures": f"{report.positives} positive, {report.negatives} negative"
        + "".join(f", {count} {kind}" for kind, count in counts.items() if count),
        "AUC": auc,
        "Wrong labels": wrong_labels_text(report) + " of the positives" * (report.wrong_share is not None),
    }
    lines = [f"{attribute.name}: {model.sentence}", *(f"  {k:13}{text}" for k, text in rows.items() if text)]
    if attribute.missing_cues:
        lines.append(missing_sentence(attribute.missing_cues))
    for shortcut in report.shortcuts:
        lines.append(f"Shortcut: {shortcut.sentence} If that is the attribute, say --accept {shortcut.kind}.")
        lines += [f"  See {path}" for path in shortcut.example_paths[:3]]
    return "\n".join([*lines, *[shortcut_remedy_text(report)] * bool(report.shortcuts), *report.notes])
