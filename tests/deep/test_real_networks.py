import pytest

from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import FAMILIES, LearnSettings
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.features.networks import weights
from tests.deep.stand_ins import overlap, scenes


@pytest.mark.deep
def test_the_real_networks_find_stripes_and_name_them():
    settings = LearnSettings(deep=True, without=FAMILIES, clutter=False)
    weights.obtain(settings.best_networks)
    attribute = learn(LabelledSet.binary(*(scenes("striped", side, 6) for side in (True, False))), settings)
    assert overlap(attribute.model, "striped") > 0.85
    assert "striped" in attribute.resembles
