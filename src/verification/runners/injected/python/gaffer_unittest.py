# Makes unittest's text runner report each test, and run only those that Gaffer asks for.
import functools
import os
import re
import sys


def attach(runner_module, start):
    run = runner_module.TextTestRunner.run

    @functools.wraps(run)
    def run_and_report(runner, test):
        from gaffer_report import Report

        report = Report.open("unittest", start)
        if not report:
            return run(runner, test)
        make_result = runner._makeResult
        runner._makeResult = lambda: watch(make_result(), report)
        try:
            if report.only is not None:
                runner.failfast = False
                keep_only(test, report)
            return run(runner, test)
        finally:
            del runner._makeResult
            report.close()

    runner_module.TextTestRunner.run = run_and_report


def file_of(root, module_name):
    from gaffer_report import path_from

    loaded = getattr(sys.modules.get(module_name), "__file__", None)
    stems = [os.path.join(folder, *module_name.split(".")) for folder in sys.path]
    paths = [loaded] if loaded else [stem + end for stem in stems for end in (".py", "/__init__.py")]
    return next(filter(None, (path_from(root, path) for path in paths)), None)


def identify(root, test):
    from gaffer_report import path_from

    kind = type(test)
    if kind.__name__ == "_FailedTest":
        return {"name": test._testMethodName, "file": file_of(root, test._testMethodName), "broken": True}
    if kind.__name__ == "_ErrorHolder":
        # Such as "setUpClass (module.Class)" or "setUpModule (module)".
        owner = test.id().partition("(")[2].rstrip(")")
        module_name = owner if "Module (" in test.id() else owner.rpartition(".")[0]
        return {"name": test.id(), "file": file_of(root, module_name), "broken": True}
    if hasattr(test, "_dt_test"):
        return {"name": test.id(), "file": path_from(root, test._dt_test.filename)}
    method = getattr(test, "_testMethodName", "")
    owner = next((base for base in kind.__mro__ if method in vars(base)), kind)
    file = file_of(root, owner.__module__)
    is_own = file and owner.__module__ == kind.__module__
    return {"name": "%s.%s" % (kind.__name__, method) if is_own else test.id(), "file": file}


def keep_only(suite, report):
    wanted = {(test.get("file"), test["name"]) for test in report.only}
    files = {file for file, _ in wanted}

    def prune(test):
        """Returns whether anything is left of it."""
        if hasattr(test, "_tests"):
            test._tests = [member for member in test._tests if prune(member)]
            return bool(test._tests)
        found = identify(report.root, test)
        if found.get("broken"):
            return not found["file"] or found["file"].endswith("__init__.py") or found["file"] in files
        return (found["file"], found["name"]) in wanted

    prune(suite)


def message_of(traceback):
    """The line that failed, and the error."""
    last_frame = re.split(r'(?m)^  File ".*\n', traceback)[-1]
    return re.sub(r"(?m)^ +[~^]+\n", "", last_frame).strip()


def watch(result, report):
    """Reports as each test stops, from what the result has gained since the test before."""
    lists = ("failures", "errors", "unexpectedSuccesses", "skipped", "expectedFailures")
    seen = dict.fromkeys(lists, 0)

    def news(name):
        entries = getattr(result, name)[seen[name] :]
        seen[name] += len(entries)
        return entries

    def record(test=None):
        failures = news("failures") + news("errors")
        failures += [(case, "It passed, but is expected to fail.") for case in news("unexpectedSuccesses")]
        is_skipped = any([case is test for case, _ in news("skipped") + news("expectedFailures")])
        messages = []
        for case, traceback in failures:
            # A subtest names its test. What is left belongs to the set-up of a class or module.
            if getattr(case, "test_case", case) is test:
                messages.append(message_of(traceback))
            else:
                report.add(outcome="failed", message=message_of(traceback), **identify(report.root, case))
        if test is not None:
            outcome = "failed" if messages else "skipped" if is_skipped else "passed"
            report.add(outcome=outcome, message="\n".join(messages), **identify(report.root, test))

    def then_record(method):
        def call(*args):
            method(*args)
            try:
                record(*args)
            except Exception:
                pass

        return call

    for name in ("stopTest", "stopTestRun"):
        if hasattr(result, name):
            setattr(result, name, then_record(getattr(result, name)))
    return result
