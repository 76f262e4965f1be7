"""The method, with each level back-projected and refined."""

from functools import partial

from selfsr_cli.core.degradation.back_projection import Observation
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Grid
from selfsr_cli.core.refine.nonlocal_low_rank import regularise
from selfsr_cli.core.refine.residual_network import ResidualNetwork
from selfsr_cli.core.selfexample.enlarge import enlarge
from selfsr_cli.core.selfexample.pyramid import steps
from selfsr_cli.core.settings import Settings


def enlarge_and_refine(
    observation: Observation, target: Grid, settings: Settings, network: ResidualNetwork | None = None
) -> Plane:
    _, step = steps(observation.scale, settings.pyramid)

    def settle(estimate: Plane, grid: Grid, ratio: float, final: bool) -> Plane:
        project = partial(observation.back_project, grid=grid, ratio=ratio, settings=settings.back_projection)
        estimate = regularise(project(estimate), project, settings.refinement, ratio, final)
        if network:
            for fineness, share in network.passes(ratio, step, final):
                estimate = project(network.apply(estimate, grid, observation, fineness, share))
        return estimate

    return enlarge(observation, target, settings, settle)
