"""Judges the results of a campaign's workunit, alone and against those of other accounts.

A result that is to be compared is left inconclusive. BOINC then sends the task to another account,
so that no host can know beforehand which of its tasks will be done twice.
"""

import secrets
import time
from dataclasses import replace

from . import proof
from .kinds import kind_of
from .server import Result, Workunit
from .site import Site
from .store import Campaign, Verdict, accounts_of
from .workunits import VECTORS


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
        copies = [
            one
            for one in self.site.server.returned(canonical.workunit_id)
            if (verdict := self.campaign.verdict(one.name))
            and verdict.state == "accepted"
            and one.upload.exists()
        ]
        return max(copies, key=self._claim) if len(copies) > 1 else canonical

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
        if self.kind.needs_proof(self.campaign, self.task, result.upload):
            return self._prove(result)
        return self._keep(result, Verdict("sound", "it is well formed"))

    def _prove(self, result: Result) -> Verdict:
        campaign = self.campaign
        inputs = {name: campaign.folder / name for name in campaign.plan.inputs}
        inputs.update(zip([VECTORS], self.kind.task_inputs(campaign, self.task), strict=False))
        words = [word for word in self.workunit.words if not word.startswith("--inputs=")]
        began = time.monotonic()
        unpacked = replace(self.workunit, words=words, inputs=inputs)
        right, reason = proof.check(self.site.program, unpacked, [result])
        if right:
            with self.site.store.held(campaign.folder.name) as held:
                held.plan.details["proof_seconds"] = time.monotonic() - began
                held.save()
        return self._keep(result, Verdict("sound" if right else "rejected", reason, right))

    def _decide(self, result: Result) -> None:
        if self.kind.QUORUM > 1:
            self._keep(result, replace(self._alone(result), state="accepted"))
            return
        returned = self.site.server.returned(result.workunit_id)
        rivals = [one for one in returned if self._alone(one).state != "rejected"]
        if len(rivals) > 1:
            self._compare(rivals)
        elif (verdict := self._alone(result)).state == "sound":
            if self._needs_copy(result):
                self._keep(result, replace(verdict, state="waiting", reason="it awaits a copy"))
                return
            with self.accounts.changing(result.account) as record:
                record.on_trust.append(result.name)
            self._keep(result, replace(verdict, state="accepted"))

    def _needs_copy(self, result: Result) -> bool:
        share = self.campaign.plan.second_copies
        return share > 0 and (
            secrets.SystemRandom().random() < share
            or not self.accounts.read(result.account).trusted
            or not accounts_of(self.campaign.outcomes(self.campaign.progress())) - {result.account}
        )

    def _compare(self, rivals: list[Result]) -> None:
        losers = self.kind.losers(self.campaign, self.task, [one.upload for one in rivals])
        if losers is None:
            for one in rivals:
                if (verdict := self._alone(one)).state != "accepted":
                    reason = "the results differ, so it awaits another"
                    self._keep(one, replace(verdict, state="waiting", reason=reason))
            return
        winners = [one for one in rivals if one.upload not in losers]
        best = max(winners, key=self._claim)
        # A false claim must not beat an honest one.
        unproven = self.kind.PROVABLE and losers and not self._alone(best).proven
        if unproven and self._prove(best).state == "rejected":
            self._decide(next(one for one in rivals if one != best))
            return
        for one in rivals:
            self._record(one, winners)

    def _record(self, result: Result, winners: list[Result]) -> None:
        beaten = result not in winners
        verdict = self._alone(result)
        with self.accounts.changing(result.account) as record:
            record.add_comparison(result.name, beaten)
            if record.barred:
                self.site.server.take_credit(result.account, "mws_")
        others = [one.account for one in winners if one != result]
        if beaten:
            self._keep(result, Verdict("rejected", f"account {others[0]} clearly beat it"))
        else:
            reason = "no other account beat it"
            self._keep(result, replace(verdict, state="accepted", reason=reason, witnesses=others))
