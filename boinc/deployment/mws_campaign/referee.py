"""Judges the results of a campaign's workunit, alone and against those of other accounts.

A result that is to be compared is left inconclusive. BOINC then sends the task to another account,
so that its first host cannot know beforehand that it will be done twice.
"""

import secrets
import time
from dataclasses import replace
from typing import Any

from . import proof
from .accounts import Standing
from .kinds import kind_of
from .server import Result, Workunit
from .site import Site
from .store import VECTORS, Campaign, Verdict, accounts_of


class Referee:
    def __init__(self, site: Site, campaign: Campaign, task: int, workunit: Workunit) -> None:
        self.site, self.campaign, self.task, self.workunit = site, campaign, task, workunit
        self.kind = kind_of(campaign)
        self.accounts = site.store.accounts

    def judge(self, result: Result) -> Verdict:
        """BOINC asks again about each result whenever another one comes."""
        canonical = self.workunit.canonical
        if canonical and canonical.name == result.name:
            return Verdict("accepted", "it is the canonical result")
        if self._alone(result).state in ("sound", "waiting"):
            self._decide(result)
        verdict = self._alone(result)
        if canonical and verdict.state == "waiting":
            return self._keep(result, Verdict("rejected", "it is late, and differs from the first"))
        return verdict

    def best_copy(self, canonical: Result) -> Result:
        """BOINC takes the first of those that were accepted, which need not be the best."""
        confirmed = [
            one
            for one in self._returned(canonical)
            if (verdict := self.campaign.verdict(one.name)) and verdict.witnesses is not None
        ]
        return max(confirmed, key=self._claim, default=canonical)

    def _returned(self, result: Result) -> list[Result]:
        """All of its workunit. BOINC may have deleted some before a late one came."""
        return [one for one in self.site.server.returned(result.workunit_id) if one.upload.exists()]

    def _claim(self, result: Result) -> float:
        return self.kind.best_of(self.campaign, self.task, result.upload).search_likelihood

    def _keep(self, result: Result, verdict: Verdict) -> Verdict:
        self.campaign.keep_verdict(result.name, verdict)
        return verdict

    def _alone(self, result: Result) -> Verdict:
        """The verdict so far, which is at least that of the checks that need no other result."""
        known = self.campaign.verdict(result.name)
        if known and known.state == "rejected":
            return known
        if self.accounts.read(result.account).barred:
            return self._keep(result, Verdict("rejected", f"account {result.account} is barred"))
        if known:
            return known
        try:
            self.kind.check_form(self.campaign, self.task, result.upload)
        except ValueError as error:
            return self._keep(result, Verdict("rejected", str(error)))
        except FileNotFoundError:
            # The disk may only be away.
            if not result.upload.parents[1].is_dir():
                raise
            return self._keep(result, Verdict("rejected", "its file is missing"))
        return self._keep(result, Verdict("sound", "it is well formed"))

    def _prove(self, result: Result) -> bool:
        campaign = self.campaign
        inputs = {name: campaign.folder / name for name in campaign.plan.inputs}
        inputs.update(zip([VECTORS], self.kind.task_inputs(campaign, self.task), strict=False))
        words = [word for word in self.workunit.words if not word.startswith("--inputs=")]
        began = time.monotonic()
        unpacked = replace(self.workunit, words=words, inputs=inputs)
        right, reason = proof.check(self.site.program, unpacked, [result])
        if self.kind.QUORUM == 1 and right:
            with self.site.store.held(campaign.folder.name) as held:
                held.plan.details["proof_seconds"] = time.monotonic() - began
                held.save()
        elif self.kind.QUORUM == 1:
            self._record(result, "beaten")
        self._keep(result, Verdict("sound" if right else "rejected", reason, right))
        return right

    def _holds(self, result: Result, beats: bool = False) -> bool:
        """False if it was worth proving, and is wrong."""
        if self._alone(result).proven:
            return True
        wanted = self.kind.needs_proof(self.campaign, self.task, result.upload, beats)
        return not wanted or self._prove(result)

    def _change(self, result: Result, **fields: Any) -> None:
        self._keep(result, replace(self._alone(result), **fields))

    def _decide(self, result: Result) -> None:
        if self.kind.QUORUM > 1:
            if self._holds(result):
                self._change(result, state="accepted")
            return
        rivals = [one for one in self._returned(result) if self._alone(one).state != "rejected"]
        if len(rivals) > 1:
            self._compare(rivals)
        elif self._alone(result).state != "sound":
            return
        elif self._needs_copy(result):
            self._change(result, state="waiting", reason="it awaits a copy")
        elif self._holds(result):
            with self.accounts.changing(result.account) as record:
                record.take_on_trust(result.name)
            self._change(result, state="accepted")

    def _needs_copy(self, result: Result) -> bool:
        share = self.campaign.plan.second_copies
        return share > 0 and (
            secrets.SystemRandom().random() < share
            or not self.accounts.read(result.account).trusted
            or all(
                accounts_of([self.campaign.outcome(task)]) == {result.account}
                for task in self.campaign.progress().done
            )
        )

    def _compare(self, rivals: list[Result]) -> None:
        standings = self.kind.standings(self.campaign, self.task, [one.upload for one in rivals])
        if standings is None:
            for one in rivals:
                if self._alone(one).state != "accepted":
                    self._change(
                        one, state="waiting", reason="the results differ, so it awaits another"
                    )
            return
        pairs = list(zip(rivals, standings, strict=True))
        confirmed = [one for one, standing in pairs if standing == "confirmed"]
        best = max(confirmed, key=self._claim)
        # A false claim must not beat an honest one.
        if not self._holds(best, beats="beaten" in standings):
            self._decide(next(one for one in rivals if one != best))
            return
        for one, standing in pairs:
            self._record(one, standing)
            others = [other.account for other in confirmed if other != one]
            if standing == "beaten":
                self._keep(one, Verdict("rejected", f"account {best.account} clearly beat it"))
            else:
                witnesses = others if standing == "confirmed" else None
                self._change(one, state="accepted", reason=f"it is {standing}", witnesses=witnesses)

    def _record(self, result: Result, standing: Standing) -> None:
        with self.accounts.changing(result.account) as record:
            record.add_comparison(result.name, standing)
            if record.barred:
                self.site.server.take_credit(result.account, "mws_")
