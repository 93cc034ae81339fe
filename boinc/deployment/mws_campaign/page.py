"""The static page that tells volunteers what the campaigns are for, and what they have found."""

import sys
from datetime import datetime, timezone
from html import escape

from .files import CampaignError, write
from .kinds import kind_of
from .site import Site
from .status import seconds_left, state_of, time_left_text
from .store import Campaign, accounts_of

PLACE = "html/user/campaigns.html"
PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>What your computer is working on</title>
<style>
body {{ font: 1rem/1.5 system-ui, sans-serif; max-width: 46em; margin: 2em auto; padding: 0 1em }}
section {{ border-top: 1px solid #bbb; margin-top: 2rem; overflow-wrap: anywhere }}
progress, table {{ width: 100% }}
th {{ text-align: left; font-weight: normal; color: #555; width: 55%; vertical-align: top }}
</style>
<h1>What your computer is working on</h1>
<p>Smaller galaxies that fell into the Milky Way have left streams of stars in its halo. These
campaigns look for the streams, and measure them. This page is of {time:%Y-%m-%d %H:%M} UTC.</p>
{sections}</html>
"""


def table(rows: list[tuple[str, str]]) -> str:
    cells = (f"<tr><th>{escape(label)}</th><td>{escape(text)}</td></tr>\n" for label, text in rows)
    return f"<table>\n{''.join(cells)}</table>\n"


def section(site: Site, campaign: Campaign) -> str:
    kind, progress = kind_of(campaign), campaign.progress()
    state, done = state_of(campaign, progress), len(progress.done)
    rows = [
        ("State", state),
        ("Tasks done", f"{done:,}"),
        ("Volunteers whose results are in it", f"{len(accounts_of(campaign.outcomes(progress)))}"),
    ]
    if (seconds := seconds_left(campaign, progress, state)) is not None:
        rows.append(("Time left", time_left_text(campaign.plan.kind, seconds)))
    whole = max(1, done + kind.tasks_left(campaign, progress))
    text = (
        f"<h2>{escape(campaign.folder.name)}</h2>\n"
        f"<p>{escape(campaign.plan.purpose or kind.PURPOSE)}</p>\n"
        f'<progress value="{done}" max="{whole}"></progress>\n{table(rows)}'
    )
    if findings := kind.findings(campaign, site.program) if done else []:
        text += f"<h3>Findings{'' if state == 'finished' else ' so far'}</h3>\n{table(findings)}"
    return f"<section>\n{text}</section>\n"


def write_page(site: Site) -> None:
    sections = []
    for name in site.store.names():
        try:
            with site.store.opened(name) as campaign:
                sections += [section(site, campaign)] if campaign.plan.listed else []
        except (CampaignError, OSError) as error:
            print(f"Warning: the page lacks {name}: {error}", file=sys.stderr)
    path = site.server.folder / PLACE
    if sections or path.exists():
        listed = "".join(sections) or "<p>There are none at present.</p>\n"
        text = PAGE.format(time=datetime.now(timezone.utc), sections=listed)
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path, text.encode(errors="replace"), 0o644)
