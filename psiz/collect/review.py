"""The worker behind the researcher's page: what `psiz fit` finds in the answers so far."""

import base64
from pathlib import Path
from typing import Any

import psiz
from psiz.collect.workers import become_worker


def review(folder: Path) -> dict[str, Any]:
    try:
        obs, catalog = psiz.read(folder, verbose=False)
        analysis = psiz.report.analyze(obs, catalog, title=folder.name)
    except ValueError as error:  # too few answers, or none that differ
        return {"problem": str(error)}
    page, people = analysis.page(), analysis.participants
    picture = page.figures.get("map-images") or page.figures["map"]
    return {
        "n_trial": len(obs),
        "reasons": dict(zip(people.participant, people.reasons, strict=True)),
        "more_trials": analysis.more_trials,
        "map": base64.b64encode(picture).decode(),
        "report": page.render(),
    }


if __name__ == "__main__":
    study_folder, report = become_worker()
    report(review(study_folder))
