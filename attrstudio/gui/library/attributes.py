"""The project's learnt attributes, as terms of a query."""

from collections.abc import Collection
from dataclasses import dataclass

from attrstudio.attributes.contract import Model
from attrstudio.base.errors import AttrstudioError
from attrstudio.features.networks import weights
from attrstudio.gui.common.imports import load_learners
from attrstudio.gui.common.session import Session
from attrstudio.library.query import Query, term_name
from attrstudio.project.document import Document
from attrstudio.project.state import Run


@dataclass(frozen=True)
class Attributes:
    """The shown run of each at one moment, by its term."""

    document: Document
    runs: dict[str, Run]

    @classmethod
    def of(cls, session: Session) -> "Attributes":
        studies = session.project.studies
        return cls(session.document, {term_name(study.name): study.run for study in studies if study.run})

    def only(self, terms: Collection[str]) -> "Attributes":
        return Attributes(self.document, {term: run for term, run in self.runs.items() if term in terms})

    def models(self, query: Query | None = None) -> dict[str, Model]:
        """For a worker thread. A run that cannot be opened is an error only if the query names it."""
        if self.runs:
            load_learners()
        models = {}
        for term, run in self.runs.items():
            try:
                models[term] = self.document.attribute(run).model
            except AttrstudioError:
                if query and term in query.terms():
                    raise
        return models

    def runnable_models(self) -> dict[str, Model]:
        return {
            term: model
            for term, model in self.models().items()
            if not (weights.missing(model.networks) or self.document.attribute(self.runs[term]).missing_cues)
        }
