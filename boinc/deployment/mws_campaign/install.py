"""Puts the package into a project. It adds what is missing, so it can be run again."""

import filecmp
import re
import sys
from pathlib import Path

from .files import CampaignError, copy, write
from .site import Site

# BOINC reads parts of its files a line at a time, so they are edited as text and not as XML.
PLAN_CLASS = re.compile(r"[ \t]*<plan_class>.*?<name>\s*(\S+?)\s*</name>.*?</plan_class>\n?", re.S)


def element(tag: str, **fields: str) -> str:
    lines = "".join(f"            <{name}>{value}</{name}>\n" for name, value in fields.items())
    return f"        <{tag}>\n{lines}        </{tag}>\n"


def inserted(text: str, parent: str, child: str) -> str:
    text = re.sub(rf"<{parent}\s*/>", f"<{parent}>\n</{parent}>", text)
    found = re.search(rf"[ \t]*</{parent}>", text)
    if not found:
        raise CampaignError(f"one of the project's files has no </{parent}>")
    return text[: found.start()] + child + text[found.start() :]


def rewrite(path: Path, text: str) -> None:
    """The first version that is replaced stays beside it."""
    if path.exists() and path.read_text() == text:
        return
    earlier = path.with_name(f"{path.name}.before_mws")
    if path.exists() and not earlier.exists():
        copy(path, earlier, path.stat().st_mode)
    write(path, text.encode())
    print(f"Wrote {path}")


def copy_files(package: Path, project: Path, pattern: str) -> None:
    for source in package.glob(pattern):
        target = project / source.relative_to(package)
        if source.is_file() and "__pycache__" not in source.parts:
            target.parent.mkdir(parents=True, exist_ok=True)
            copy(source, target, source.stat().st_mode)


def check_unchanged_versions(package: Path, project: Path) -> None:
    for source in package.glob("apps/*/*/*/*"):
        target = project / source.relative_to(package)
        if target.exists() and not filecmp.cmp(source, target, shallow=False):
            raise CampaignError(
                f"{target} is of another build, and BOINC never lets a file change: "
                "raise the version in CMakeLists.txt"
            )


def merged_plan_classes(package: Path, site: Site) -> str:
    path = site.server.folder / "plan_class_spec.xml"
    ours = (package / "plan_class_spec.xml").read_text()
    if not path.exists():
        rows = site.server.query("select plan_class from app_version where not deprecated")
        names = {found[1] for found in PLAN_CLASS.finditer(ours)}
        if others := {name for (name,) in rows if name} - names:
            raise CampaignError(
                f"a plan_class_spec.xml would turn off the scheduler's built-in plan classes: "
                f"first write one that defines {', '.join(sorted(others))}"
            )
        return ours
    text = path.read_text()
    for plan_class in PLAN_CLASS.finditer(ours):
        live = PLAN_CLASS.finditer(re.sub(r"(?s)<!--.*?-->", "", text))
        old = [found[0] for found in live if found[1] == plan_class[1]]
        if not old:
            text = inserted(text, "plan_classes", plan_class[0])
            continue
        # A class serves every platform's version, so it needs the highest floor. The rest of it
        # is the administrator's to tune.
        floor = r"(?<=<min_libc_version>)\d+"
        highest = max(map(int, re.findall(floor, old[0] + plan_class[0])), default=0)
        text = text.replace(old[0], re.sub(floor, str(highest), old[0]))
    return text


def has_own_daemons(site: Site, app: str) -> bool:
    commands = [(cmd.text or "") for cmd in site.server.config.iterfind("daemons/daemon/cmd")]
    pattern = rf"(validat|assimilat).*-app\s+{re.escape(app)}(\s|$)"
    return any(re.search(pattern, cmd) and "script mws_" not in cmd for cmd in commands)


def configured(text: str, site: Site, apps: list[str]) -> str:
    for app in apps:
        credit = " --credit_from_wu" if app != site.bundle_app else ""
        scripts = "--init_script mws_validate --compare_script mws_validate"
        for daemon, options in (
            ("validator", scripts + credit),
            ("assimilator", "--script mws_assimilate"),
        ):
            name = f"{app}_{daemon}"
            if f"{name}.pid" not in text:
                cmd = f"script_{daemon} -d 2 --app {app} {options}"
                entry = element("daemon", cmd=cmd, output=f"{name}.log", pid_file=f"{name}.pid")
                text = inserted(text, "daemons", entry)
    if "mws_campaign advance" not in text:
        task = element("task", cmd="mws_campaign advance", period="5 minutes")
        text = inserted(text, "tasks", task)
    # Otherwise one account may get both copies of a task, and confirm itself.
    flag = "one_result_per_user_per_wu"
    text, found = re.subn(
        rf"<{flag}>.*?</{flag}>|<{flag}/>", f"<{flag}>1</{flag}>", text, flags=re.S
    )
    return text if found else inserted(text, "config", f"        <{flag}>1</{flag}>\n")


def deprecate_older(site: Site, app: str, version: int, platform: str) -> None:
    """BOINC passes over an old version only within its plan class.

    A campaign's task may need this version, so an old one goes whatever its platform.
    """
    older = site.server.query(
        "select app_version.id, version_num, platform.name, plan_class from app_version "
        "join app on app.id = appid join platform on platform.id = platformid "
        "where app.name = %s and version_num < %s and not app_version.deprecated",
        app,
        version,
    )
    for number, old, own_platform, plan_class in older:
        if app != site.bundle_app or (own_platform == platform and plan_class.startswith("mws_")):
            site.server.query("update app_version set deprecated = 1 where id = %s", number)
            (site.server.folder / "reread_db").touch()
            print(f"Deprecated {app} {old / 100:.2f} for {own_platform}__{plan_class}")


def with_task_limits(text: str, apps: list[str]) -> str:
    """Otherwise one host may take every open task, and sit on them until the deadline."""
    if "<max_jobs_in_progress" not in text:
        text = inserted(text, "config", "    <max_jobs_in_progress>\n    </max_jobs_in_progress>\n")
    for app in apps:
        if not re.search(rf"<app_name>\s*{re.escape(app)}\s*</app_name>", text):
            limits = {"cpu_limit": "<jobs>2</jobs>", "gpu_limit": "<jobs>2</jobs><per_proc/>"}
            text = inserted(text, "max_jobs_in_progress", element("app", app_name=app, **limits))
    return text


def add_versions(package: Path, site: Site) -> None:
    project = site.server.folder
    text = (project / "project.xml").read_text()
    titles = {
        site.bundle_app: "Separation",
        site.campaign_app: "Separation campaigns",
        site.cpu_app: "Separation campaigns, CPU only",
    }
    for app, title in titles.items():
        if not re.search(rf"<name>\s*{re.escape(app)}\s*</name>", text):
            text = inserted(text, "boinc", element("app", name=app, user_friendly_name=title))
    rewrite(project / "project.xml", text)
    site.server.tool("xadd")
    copy_files(package, project, "apps/*/*/*/*")
    said = site.server.tool("update_versions", "--noconfirm")

    # It exits with status 0 whatever happens.
    added = site.server.query(
        "select app.name, version_num, platform.name, plan_class from app_version "
        "join app on app.id = appid join platform on platform.id = platformid"
    )
    for folder in sorted(package.glob("apps/*/*/*")):
        app, version, variant = folder.parts[-3:]
        number, (platform, plan_class) = int(version.replace(".", "")), variant.split("__")
        if (app, number, platform, plan_class) not in added:
            raise CampaignError(f"bin/update_versions did not add {variant}: {said.strip()}")
        print(f"{app} has version {version} for {variant}")
        deprecate_older(site, app, number, platform)
    if not any(package.glob("apps/*/*/*/*.sig")):
        print("The files are signed with the key on this server. A public project signs offline.")


def install(package: Path, site: Site, versions_only: bool) -> None:
    project = site.server.folder
    if not (package / "apps").is_dir() or (package / "config.xml").exists():
        raise CampaignError("run `install` with the mws_campaign of the package, not the project's")
    if not versions_only:
        site.program.require(package, "--version")
    check_unchanged_versions(package, project)
    rewrite(project / "plan_class_spec.xml", merged_plan_classes(package, site))
    add_versions(package, site)
    if versions_only:
        return

    apps = [site.campaign_app, site.cpu_app]
    templates = [f"{site.bundle_app}_batch", f"{site.bundle_app}_fit"]
    if has_own_daemons(site, site.bundle_app):
        print(f"{site.bundle_app} keeps its own validator, assimilator and templates")
    else:
        apps.append(site.bundle_app)
        templates.append(site.bundle_app)
    for name in (f"templates/{stem}_{end}" for stem in templates for end in ("in", "out")):
        rewrite(project / name, (package / name).read_text())
    copy_files(package, project, "lib/mws/**/*")
    copy_files(package, project, "bin/mws_*")
    # Under cron another Python may come first, which lacks MySQLdb.
    launcher = (package / "bin" / "mws_campaign").read_text().partition("\n")[2]
    write(project / "bin" / "mws_campaign", f"#!{sys.executable}\n{launcher}".encode())
    limits = project / "config_aux.xml"
    text = limits.read_text() if limits.exists() else "<config>\n</config>\n"
    rewrite(limits, with_task_limits(text, [site.campaign_app, site.cpu_app]))
    config = project / "config.xml"
    rewrite(config, configured(config.read_text(), site, apps))
    print(f"Installed. Run bin/start in {project}.")
