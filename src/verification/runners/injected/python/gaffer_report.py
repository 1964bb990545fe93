# What the probes of pytest and unittest share: what Gaffer asks for, and the report that it reads.
import json
import os
import sys
import zlib

HERE = os.path.dirname(os.path.abspath(__file__))


def read_request(runner):
    with open(os.path.join(HERE, runner + ".json"), encoding="utf-8") as file:
        return json.load(file)


def path_from(root, path):
    """None for what is no file of the project."""
    relative = os.path.relpath(os.path.realpath(str(path)), root)
    is_outside = relative.startswith(os.pardir) or "site-packages" in relative.split(os.sep)
    return None if is_outside or not os.path.isfile(str(path)) else relative


def command_line(start):
    if start.argv:
        return [sys.executable] + start.argv[1:]
    spec = getattr(sys.modules["__main__"], "__spec__", None)
    program = ["-m", spec.name.replace(".__main__", "")] if spec else sys.argv[:1]
    return [sys.executable] + program + sys.argv[1:]


class Report:
    """While it is open, a runner that one of the tests starts opens none."""

    @staticmethod
    def open(runner, start):
        try:
            request = read_request(runner)
            return Report(runner, request, start) if os.environ.get(request["mark"]) == request["folder"] else None
        except Exception:
            return None

    def __init__(self, runner, request, start):
        self.root = request["root"]
        self.only = request.get("only")
        self.path = os.path.join(HERE, "%s-%d.jsonl" % (runner, os.getpid()))
        known = set(request["variables"])
        env = {
            name: value for name, value in start.env.items() if zlib.crc32(os.fsencode(name + "=" + value)) not in known
        }
        self.write({"launch": {"argv": command_line(start), "cwd": start.cwd, "env": env}})
        self.before = {name: os.environ[name] for name in (request["mark"], "NODE_OPTIONS") if name in os.environ}
        del os.environ[request["mark"]]
        options = os.environ.pop("NODE_OPTIONS", "").replace(request["preload"], "").strip()
        if options:
            os.environ["NODE_OPTIONS"] = options

    def close(self):
        os.environ.update(self.before)

    def add(self, **test):
        self.write({"test": {key: value for key, value in test.items() if value}})

    def write(self, record):
        # A test may have replaced `open`, or filled the disk.
        try:
            file = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            os.write(file, json.dumps(record).encode() + b"\n")
            os.close(file)
        except Exception:
            pass
