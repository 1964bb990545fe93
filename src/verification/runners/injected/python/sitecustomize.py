# Python runs this as it starts. It waits for a test runner to be imported, and does nothing in any other program.
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
# The module of a runner, and the module beside this file that makes it report.
PROBES = {"_pytest.config": "gaffer_pytest", "unittest.runner": "gaffer_unittest"}


class Watcher(object):
    """Finds nothing itself. It lets the other finders find a runner's module, and then attaches the probe."""

    def __init__(self):
        self.waiting = dict(PROBES)
        self.env = dict(os.environ)
        self.cwd = os.getcwd()
        self.argv = list(getattr(sys, "orig_argv", []))

    def find_spec(self, name, path=None, target=None):
        probe = self.waiting.pop(name, None)
        if probe is None:
            return None
        from importlib.machinery import SourceFileLoader
        from importlib.util import find_spec

        spec = find_spec(name)
        if spec is None or type(spec.loader) is not SourceFileLoader:
            return spec
        execute = spec.loader.exec_module

        def execute_and_attach(module):
            del spec.loader.exec_module
            execute(module)
            try:
                __import__(probe).attach(module, self)
            except Exception:
                pass

        spec.loader.exec_module = execute_and_attach
        return spec


def run_hidden_sitecustomize():
    """This file hides the one that the system or the project may have."""
    import importlib

    path, this = sys.path[:], sys.modules.pop("sitecustomize")
    sys.path[:] = [folder for folder in path if os.path.abspath(folder) != HERE]
    try:
        importlib.import_module("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = this
    finally:
        sys.path.append(HERE)


if sys.version_info >= (3, 6):
    sys.meta_path.insert(0, Watcher())
run_hidden_sitecustomize()
