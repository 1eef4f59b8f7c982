"""The researcher's page and downloads."""

import base64
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Route

from psiz import export
from psiz.collect.study import OnlineStudy
from psiz.collect.workers import Worker
from psiz.readers.collected import database
from psiz.report.page import Page, Section

REFRESH_SECONDS = 15
REVIEW_SECONDS = 60.0  # between the starts of two analyses
_POLICY = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "frame-ancestors 'none'"
}


class ResearcherPage:
    """A visit starts an analysis in a worker, if answers have come since the last one."""

    def __init__(self, study: OnlineStudy, preview: str, refitter: Worker | None) -> None:
        self._study, self._preview, self._refitter = study, preview, refitter
        self._review: dict[str, Any] = {}
        self._reviewed: tuple[int, int] | None = None
        self._next_review = 0.0
        self.reviewer = Worker("psiz.collect.review", study.folder, self._keep)

    def routes(self) -> list[BaseRoute]:
        return [
            Route("/", self._page),
            Route("/answers.csv", self._answers),
            Route("/participants.csv", self._participants),
            Route("/report.html", self._report),
        ]

    def _keep(self, review: dict[str, Any]) -> None:
        self._review = review

    def _people(self) -> pd.DataFrame:
        with database.reading(self._study.folder) as db:
            people = database.participants(db)
        if set(self._review.get("reasons", ())) - set(people.participant):  # someone withdrew
            self._review, self._reviewed, self._next_review = {}, None, 0.0
        return people

    def _page(self, request: Request) -> Response:
        people = self._people()
        progress = len(people), int(people.n_answered.sum())
        is_due = time.monotonic() >= self._next_review and not self.reviewer.is_running
        if progress[1] and progress != self._reviewed and is_due:
            self._reviewed, self._next_review = progress, time.monotonic() + REVIEW_SECONDS
            self.reviewer.start()
        review = self._review
        page = Page(self._study.settings.wording["title"], f"{self._study!r}.")
        self._progress(page.section("Progress"), people)
        self._results(page.section("Results so far"), review, has_answers=progress[1] > 0)
        self._list_people(page.section("Participants"), people, review.get("reasons", {}))
        links = page.section("Downloads")
        links.link("answers.csv", "answers.csv: every answer, in a table that psiz.read takes")
        links.link("participants.csv", "participants.csv: ids, links and progress")
        if "report" in review:
            links.link("report.html", "report.html: the whole analysis so far")
        return HTMLResponse(page.render(), headers=_POLICY | {"Refresh": str(REFRESH_SECONDS)})

    def _progress(self, section: Section, people: pd.DataFrame) -> None:
        finished, most = people[people.is_finished], self._study.settings.max_participants
        taken = pd.to_datetime(finished.last_seen) - pd.to_datetime(finished.started)
        figures: dict[str, Any] = {
            f"began, of at most {most:,}": len(people),
            "finished": len(finished),
            "answers": int(people.n_answered.sum()),
        }
        if len(finished):
            figures["minutes to finish (median)"] = taken.median().total_seconds() / 60
        if self._refitter is not None:
            with database.reading(self._study.folder) as db:
                query = "SELECT count(response) FROM trials WHERE selection = 'active'"
                figures["answers to actively chosen trials"] = db.execute(query).fetchone()[0]
        section.key_figures(figures, digits=1)
        if self._refitter is not None and self._refitter.has_failed:
            section.note("The last refit failed, so trials are random until one succeeds.")
        if self._study.settings.conditions and len(people):
            counts = people.groupby("condition").is_finished.agg(began="size", finished="sum")
            section.table(counts, index=True)
        section.link(self._preview, "Preview the study. Nothing is saved.")

    def _results(self, section: Section, review: dict[str, Any], has_answers: bool) -> None:
        if self.reviewer.has_failed:
            section.note("The last analysis failed. The server's messages say why.")
        elif self.reviewer.is_running:
            section.paragraph("The latest answers are being analysed. This page reloads itself.")
        elif not has_answers:
            section.paragraph("There are no answers yet.")
        if "problem" in review:
            section.paragraph(f"The answers cannot be fitted yet. {review['problem']}")
        elif review:
            answer, reason = review["more_trials"]
            section.key_figures(
                {
                    "trials analysed": review["n_trial"],
                    "flagged participants": sum(map(bool, review["reasons"].values())),
                    "would more trials help?": answer,
                }
            )
            section.paragraph(reason)
            caption = "The map so far. Stimuli that lie close together were judged alike."
            section.image(base64.b64decode(review["map"]), caption, 760)

    def _list_people(self, section: Section, people: pd.DataFrame, reasons: dict[str, str]) -> None:
        if people.empty:
            section.paragraph("Nobody has begun yet.")
            return
        columns = {
            "participant": people.participant,
            "condition": people.condition,
            "answered": people.n_answered,
            "of": people.n_trial,
            "last seen (UTC)": people.last_seen,
            "flagged for": [reasons.get(name, "") for name in people.participant],
        }
        table = pd.DataFrame(columns).sort_values(
            ["flagged for", "last seen (UTC)"], ascending=False
        )
        table = table if people.condition.any() else table.drop(columns="condition")
        section.table(table, "Flagged people come first. A flag is no verdict, and removes nobody.")

    def _answers(self, request: Request) -> Response:
        return _csv(database.snapshot(self._study.folder).answers)

    def _participants(self, request: Request) -> Response:
        people = self._people()
        links = pd.DataFrame(map(json.loads, people.pop("link"))).add_prefix("link_")
        reasons = people.participant.map(self._review.get("reasons", {}))
        return _csv(people.assign(flagged_for=reasons).join(links))

    def _report(self, request: Request) -> Response:
        self._people()
        if not (report := self._review.get("report")):
            return Response("There is no analysis yet.", 404, media_type="text/plain")
        return HTMLResponse(report, headers=_POLICY)


def _csv(table: pd.DataFrame) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        export.write_csv(table, file := Path(folder, "table.csv"))
        headers = {"Content-Disposition": "attachment"}
        return Response(file.read_bytes(), headers=headers, media_type="text/csv")
