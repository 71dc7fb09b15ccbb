"""An attribute as plain data and as text."""

from dataclasses import asdict

from attrstudio.attributes.attribute import Attribute


def summary(attribute: Attribute) -> dict[str, object]:
    model = attribute.model
    return {
        "name": attribute.name,
        "method": model.method,
        "sentence": model.sentence,
        "active": [cue.key for cue in model.cues if cue.active],
        **model.structure(),
        "threshold": model.threshold,
        "settings": asdict(attribute.settings),
        "report": asdict(attribute.report),
    }


def summary_text(attribute: Attribute) -> str:
    model, report = attribute.model, attribute.report
    gains = ", ".join(f"{item.title} (+{item.gain:.3f})" for item in attribute.history[-1].activations)
    rows = {
        "Method": f"{model.method}: {model.title}",
        "Active": gains or "nothing",
        "Pictures": f"{report.positives} positive, {report.negatives} negative, "
        f"{report.generated_negatives} generated negatives, {report.pasted_positives} pasted positives",
        "AUC": f"{report.auc:.3f} {'held out' if report.held_out else 'on the training pictures'}, "
        "against the folders' labels",
    }
    if report.wrong_share is not None:
        rows["Wrong labels"] = f"about {report.wrong_share:.0%} of the positives"
    lines = [f"  {label:13}{text}" for label, text in rows.items()]
    return "\n".join([f"{attribute.name}: {model.sentence}", *lines, *report.notes])
