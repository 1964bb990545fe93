# A pytest plugin that reports each test, and runs only those that Gaffer asks for.
import functools
import os
import re
import sys

from gaffer_report import Report, path_from, read_request

NO_TESTS_COLLECTED = 5
# Of the results of one test (set-up, call, subtests, tear-down), the last in this list counts.
OUTCOMES = [None, "skipped", "passed", "failed"]


def attach(config_module, start):
    """Each run of pytest gets a plugin. PYTEST_PLUGINS would instead break a run that cannot import it."""
    get_config = config_module.get_config

    @functools.wraps(get_config)
    def get_config_with_plugin(*args, **options):
        config = get_config(*args, **options)
        if hasattr(config, "add_cleanup") and not Starter.is_running:
            config.pluginmanager.register(Starter(config, start), "gaffer")
        return config

    config_module.get_config = get_config_with_plugin


def hook(**options):
    """The same as `pytest.hookimpl`, which does not exist yet when this module is imported."""
    import pluggy

    return pluggy.HookimplMarker("pytest")(**options)


class Starter:
    is_running = False

    def __init__(self, config, start):
        self.report = Report.open("pytest", start)
        if self.report:
            Starter.is_running = True
            config.add_cleanup(self.stop)

    def stop(self):
        Starter.is_running = False
        self.report.close()

    @hook(hookwrapper=True)
    def pytest_load_initial_conftests(self):
        outcome = yield
        error = outcome.excinfo and outcome.excinfo[1]
        file = self.report and hasattr(error, "path") and path_from(self.report.root, error.path)
        if file:
            self.report.add(name=file, file=file, outcome="failed", broken=True, message=str(error))

    @hook(optionalhook=True)
    def pytest_configure_node(self, node):
        """With pytest-xdist, the workers select the tests, and the process that started them reports."""
        node.workerinput["gaffer"] = bool(self.report)

    def pytest_configure(self, config):
        if self.report:
            config.pluginmanager.register(Reporter(config, self.report))
        if self.report or getattr(config, "workerinput", {}).get("gaffer"):
            request = read_request("pytest")
            if "only" in request:
                config.pluginmanager.register(Selector(config, request))


def locate(config, root, node_id):
    """Returns the file that a test was collected from, and its name there."""
    path, _, name = node_id.partition("::")
    top = getattr(config, "rootpath", None) or config.rootdir
    return path_from(root, os.path.join(str(top), path)), name.replace(root, ".")


class Selector:
    def __init__(self, config, request):
        self.root = request["root"]
        self.wanted = {test["selector"] for test in request["only"]}
        self.files = {selector.partition("::")[0] for selector in self.wanted}
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0
        # pytest runs nothing if one of the files that it is given is missing.
        present = [arg for arg in config.args if os.path.exists(arg.partition("::")[0])]
        if present and not config.getoption("pyargs", False):
            config.args[:] = present
        is_recent = int(sys.modules["pytest"].__version__.split(".")[0]) >= 7
        self.pytest_ignore_collect = self.ignores if is_recent else self.ignores_before_version_7

    def ignores(self, collection_path):
        file = path_from(self.root, collection_path)
        is_other = file and file not in self.files and "" not in self.files and not file.endswith("__init__.py")
        return True if is_other else None

    def ignores_before_version_7(self, path):
        return self.ignores(path)

    @hook(trylast=True)
    def pytest_collection_modifyitems(self, config, items):
        items[:] = [item for item in items if selector_of(*locate(config, self.root, item.nodeid)) in self.wanted]

    def pytest_sessionfinish(self, session):
        if session.exitstatus == NO_TESTS_COLLECTED:
            session.exitstatus = 0


def selector_of(file, name):
    return "%s::%s" % (file or "", name)


def message_of(result):
    crash = getattr(result.longrepr, "reprcrash", None)
    text = result.longreprtext
    marked = [line[1:].strip() for line in text.splitlines() if re.match(r"[>E] ", line)]
    return "\n".join(marked) or getattr(crash, "message", None) or text


class Reporter:
    def __init__(self, config, report):
        self.config = config
        self.report = report
        self.outcomes = {}
        self.messages = {}
        self.broken = set()

    def pytest_collectreport(self, report):
        if report.failed and report.nodeid not in self.broken:
            self.broken.add(report.nodeid)
            file, _ = locate(self.config, self.report.root, report.nodeid)
            name = file or report.nodeid or "pytest"
            self.report.add(name=name, file=file, outcome="failed", broken=True, message=message_of(report))

    def pytest_runtest_logreport(self, report):
        node_id = report.nodeid
        is_only_set_up = report.passed and report.when != "call"
        if report.outcome in OUTCOMES and not is_only_set_up:
            self.outcomes[node_id] = max(self.outcomes.get(node_id), report.outcome, key=OUTCOMES.index)
        if report.failed:
            self.messages.setdefault(node_id, message_of(report))
        # A worker that crashes reports no tear-down.
        if report.when not in ("setup", "call") and node_id in self.outcomes:
            self.finish(report)

    def finish(self, result):
        file, name = locate(self.config, self.report.root, result.nodeid)
        selector = selector_of(file, name)
        declaring = self.declaring_file(result, file, name)
        self.report.add(
            name=name if file and declaring == file else selector if file else result.nodeid,
            file=declaring,
            selector=selector,
            outcome=self.outcomes.pop(result.nodeid),
            message=self.messages.pop(result.nodeid, None),
        )

    def declaring_file(self, result, file, name):
        """A test can be inherited or imported from another file. A decorator's file does not count."""
        other = result.location and locate(self.config, self.report.root, result.location[0])[0]
        if not other or other == file:
            return file
        function = name.partition("[")[0].split("::")[-1]
        try:
            with open(os.path.join(self.report.root, other), "rb") as source:
                return other if b"def %s(" % function.encode() in source.read() else file
        except Exception:
            return file
