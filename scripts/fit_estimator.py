"""Fit the degradation estimator, and report on the originals that were held out.

    python scripts/fit_estimator.py

It follows scripts/fitting/recipe.yaml, and replaces selfsr_cli/core/estimate/model.npz. The originals come from
Debian 12's packages, so it needs apt-get and dpkg-deb, though not root. It takes about half an hour on two cores.
"""

from pathlib import Path

import click
import numpy as np
import yaml
from damage import KINDS, report
from fitting import stages
from fitting.examples import sources

from selfsr_cli.core.estimate.model import FILE

RECIPE = Path(__file__).with_name("fitting") / "recipe.yaml"
REPORT_SIDE = 480


@click.command(help=__doc__)
@click.option("--recipe", "path", type=click.Path(exists=True, path_type=Path), default=RECIPE)
@click.option("--packages", type=click.Path(path_type=Path), default="build/originals", help="Where they are unpacked.")
@click.option("--report-only", is_flag=True, help="Keep the model as it is.")
def main(path: Path, packages: Path, report_only: bool) -> None:
    recipe = yaml.safe_load(path.read_text())
    fitted, held_out = sources(recipe, packages)
    if not report_only:
        trials, examples = stages.trials(recipe, fitted), stages.described(recipe, fitted)
        np.savez_compressed(FILE, **stages.model(recipe, examples, *stages.losses(recipe, trials, examples)))
    for group, scales in (("photos", [2, 3]), ("graphics", [2])):
        click.echo(f"\n{len(held_out[group])} held-out {group}, after a fit on {len(fitted[group])}\n")
        report({name: _middle(np.asarray(image)) for name, image in held_out[group]}, scales, list(KINDS), [])


def _middle(pixels: np.ndarray) -> np.ndarray:
    top, left = (max(side - REPORT_SIDE, 0) // 2 for side in pixels.shape[:2])
    return pixels[top : top + REPORT_SIDE, left : left + REPORT_SIDE]


if __name__ == "__main__":
    main()
