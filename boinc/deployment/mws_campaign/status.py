"""How far a campaign is, and what holds it up."""

import time
from collections import Counter
from dataclasses import asdict
from typing import Any

from . import search
from .files import CampaignError
from .kinds import kind_of
from .server import INCONCLUSIVE, READY, UNJUDGED, Pending
from .site import Site
from .store import PARAMETERS, Campaign, Outcome, Progress, accounts_of

# BOINC's daemons look for work every few seconds.
DAEMONS_PATIENCE = 600
# The pace is that of so many of the latest tasks.
RECENT_TASKS = 50


def state_of(campaign: Campaign, progress: Progress) -> str:
    kind, plan = kind_of(campaign), campaign.plan
    if kind.is_whole(campaign, progress):
        return "finishing" if progress.open and not plan.cancelled else "finished"
    if plan.cancelled:
        return "cancelled"
    going = progress.open or kind.tasks_wanted(campaign, progress) > plan.tasks
    return "running" if going else "stalled"


def seconds_left(campaign: Campaign, progress: Progress, state: str) -> float | None:
    """A search may end sooner."""
    if not progress.done or state not in ("running", "finishing"):
        return None
    marks = [campaign.folder / PARAMETERS, *(campaign.file(one, "done") for one in progress.done)]
    times = sorted(path.stat().st_mtime for path in marks)[-RECENT_TASKS - 1 :]
    each = (time.time() - times[0]) / (len(times) - 1)
    return each * kind_of(campaign).tasks_left(campaign, progress)


def duration_text(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"


def time_left_text(kind: str, seconds: float) -> str:
    return f"{'at most' if kind == 'search' else 'about'} {duration_text(seconds)}"


def fault_among(campaign: Campaign, pending: list[Pending]) -> str | None:
    latest: dict[int, float] = {}
    for one in pending:
        latest[one.workunit_id] = max(one.received, latest.get(one.workunit_id, 0))
    copies = Counter(one.workunit_id for one in pending)
    for one in pending:
        verdict = campaign.verdict(one.name)
        if one.validate_state == INCONCLUSIVE and (not verdict or verdict.state == "sound"):
            return f"the validator failed on {one.name}; its log says why"
        if time.time() - latest[one.workunit_id] > DAEMONS_PATIENCE:
            if one.assimilate_state == READY:
                return f"the assimilator has not taken {one.name}; see bin/status"
            if one.validate_state == UNJUDGED and copies[one.workunit_id] >= one.quorum:
                return f"the validator has not looked at {one.name}; see bin/status"
    return None


def servers_view(site: Site, campaign: Campaign) -> dict[str, Any]:
    try:
        pending = site.server.pending(campaign.prefix)
        rejected = site.server.rejections(campaign.prefix)
    except CampaignError as error:
        return {"fault": str(error), "awaiting_copy": 0, "rejected": {}}
    unsettled = {one.workunit_id for one in pending if one.validate_state == INCONCLUSIVE}
    return {
        "fault": fault_among(campaign, pending),
        "awaiting_copy": len(unsettled),
        "rejected": {str(account): count for account, count in rejected.items()},
    }


def best_among(campaign: Campaign, outcomes: list[Outcome]) -> dict[str, Any] | None:
    proven = (outcome for outcome in outcomes if outcome.proven)
    if not (best := max(proven, key=lambda outcome: outcome.search_likelihood, default=None)):
        return None
    fields = asdict(best)
    # A survey's search keeps its evidence in the place of search_likelihood, and on that scale.
    if campaign.plan.kind == "search" and campaign.plan.is_survey:
        fields["log_evidence"] = best.search_likelihood * search.log_scale(campaign)
    return fields


def status_of(site: Site, campaign: Campaign) -> dict[str, Any]:
    plan, progress = campaign.plan, campaign.progress()
    outcomes = campaign.outcomes(progress)
    state, seen = state_of(campaign, progress), servers_view(site, campaign)
    seen_accounts = accounts_of(outcomes) | set(map(int, seen["rejected"]))
    if seen["fault"] and state in ("running", "finishing"):
        state = "blocked"
    return seen | {
        "name": campaign.folder.name,
        "kind": plan.kind,
        "state": state,
        "tasks": plan.tasks,
        "done": len(progress.done),
        "open": 0 if plan.cancelled else len(progress.open),
        "given_up": sorted(progress.given_up),
        "withdrawn": progress.withdrawn,
        "task_seconds": plan.task_seconds,
        "seconds_left": seconds_left(campaign, progress, state),
        "summary": kind_of(campaign).describe(campaign, progress),
        "best": best_among(campaign, outcomes),
        "accounts": dict(Counter(str(outcome.account) for outcome in outcomes).most_common()),
        "barred": sorted(one for one in seen_accounts if site.store.accounts.read(one).barred),
    }


def shares_text(counts: dict[str, int]) -> str:
    shares = [f"{count} by account {account}" for account, count in counts.items()]
    return ", ".join(shares[:5]) + ", ..." * (len(shares) > 5)


def status_text(status: dict[str, Any]) -> str:
    lines = {
        "fault": status["fault"],
        "tasks": "{done} done, {open} open, of about {task_seconds:.0f} s each".format(**status),
        "so far": status["summary"],
        "done": shares_text(status["accounts"]),
        "rejected": shares_text(status["rejected"]),
        "barred": ", ".join(f"account {account}" for account in status["barred"]),
    }
    if status["awaiting_copy"]:
        lines["waiting"] = f"{status['awaiting_copy']} tasks need another account's result"
    if status["withdrawn"]:
        lines["doubted"] = f"{status['withdrawn']} results were set aside, and their tasks opened"
    if (seconds := status["seconds_left"]) is not None:
        lines["left"] = time_left_text(status["kind"], seconds)
    if best := status["best"]:
        score = (
            f"ln(evidence) {best['log_evidence']:.2f}"
            if "log_evidence" in best
            else f"search_likelihood {best['search_likelihood']:.12f}"
        )
        lines["best"] = f"{score}, by account {best['account']}"
        lines["at"] = " ".join(f"{value:.6g}" for value in best["vector"])
    if lost := status["given_up"]:
        lines["failed"] = f"{len(lost)} tasks, the first being {lost[0]}; `resume` retries"
    body = "".join(f"\n  {label:<10}{text}" for label, text in lines.items() if text)
    return "{name}: {kind}, {state}".format(**status) + body
