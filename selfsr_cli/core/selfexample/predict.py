"""One step's detail: each patch of a level is predicted from its nearest examples, by the chosen method."""

from importlib import import_module

import numpy as np

from selfsr_cli.core.filters import blend
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.selfexample.aggregate import average, empty_aggregation
from selfsr_cli.core.selfexample.dictionary import Dictionary
from selfsr_cli.core.selfexample.patches import Patches
from selfsr_cli.core.selfexample.search import find_neighbours
from selfsr_cli.core.settings import Settings


def predict(queries: Patches, interpolated: Plane, dictionary: Dictionary, settings: Settings) -> Plane:
    """The average of the predicted patches. Where there are none, the level stays as it was `interpolated`."""
    k, size, taper = settings.predictor.neighbours, settings.patches.size, settings.patches.taper
    if len(dictionary.places) < k or not len(queries.places):
        return interpolated
    neighbours = find_neighbours(dictionary.features, queries.features, 1 + queries.detail, k, settings.dictionary.leaf)
    confidence = 1 / (1 + np.float32(settings.patches.doubt) * neighbours.distances[k // 2])
    aggregation = empty_aggregation(interpolated, size, taper)
    method = import_module(f"{__package__}.{settings.method_name}")
    method.predict_patches(dictionary, queries, neighbours, confidence, size, aggregation, settings.predictor)
    return blend(interpolated, average(aggregation, interpolated, size, taper), 1 + settings.patches.boost)
