"""Ask for a run's name, or for a number of seeds."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from attrstudio.evaluation.seeds import FEWEST_SEEDS, MOST_SEEDS, USUAL_SEEDS
from attrstudio.gui.common.dialogs import Dialog
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import button, label, named
from attrstudio.project.state import Run

_LONGEST_NAME = 80


def _ask(
    parent: QWidget, title: str, help: str, field: QWidget, verb: str, then: Callable[[], object]
) -> None:
    dialog = Dialog(parent, title)
    dialog.body.addWidget(label(help, "muted", wrap=True))
    dialog.body.addWidget(field)
    confirm = button(verb, dialog.accept, primary=True)
    dialog.add_buttons(None, button("Cancel", dialog.reject), confirm)
    confirm.setDefault(True)
    dialog.accepted.connect(then)
    field.setFocus()
    dialog.open()


def ask_name(parent: QWidget, session: Session, run: Run) -> None:
    study_id, field = session.study.id, named(QLineEdit(run.name, maxLength=_LONGEST_NAME), "Name")
    field.setPlaceholderText(f"Run {run.number}: {run.label}")
    field.selectAll()

    def rename() -> None:
        name = field.text()
        session.edit_study(
            "Rename run", lambda study: study.with_run_named(run.file, name), study_id=study_id
        )

    _ask(
        parent,
        "Rename the run",
        "A run with a name is never replaced by a later one.",
        field,
        "Rename",
        rename,
    )


def ask_seeds(parent: QWidget, has_tests: bool, then: Callable[[int], object]) -> None:
    field = named(QSpinBox(minimum=FEWEST_SEEDS, maximum=MOST_SEEDS, suffix=" seeds"), "Number of seeds")
    field.setValue(USUAL_SEEDS)
    field.selectAll()
    help = (
        f"The run is {'learnt and tested' if has_tests else 'cross-validated'} once for each seed. "
        "A new row gives the mean of each figure, and its standard deviation."
    )
    _ask(parent, "Repeat over seeds", help, field, "Repeat", lambda: then(field.value()))
