import { claimJudged } from "../../src/verification/index.ts";
import { call, open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
export const manifest = (more = {}) =>
  json({ name: "calc", version: "1.0.0", scripts: { test: "node --test" }, ...more });

export const JS_HEAD = `const { test } = require("node:test");
const assert = require("node:assert");
const calc = require("../calc.js");
`;
export const JS_TEST = `${JS_HEAD}test("adds", () => {\n  assert.equal(calc.add(2, 3), 5);\n});\n`;
export const JS_FIX = { "calc.js": "exports.add = (a, b) => a + b;\n" };
/** Its one test fails. */
export const JS = {
  "package.json": manifest(),
  ".gitignore": "node_modules\n",
  "calc.js": "exports.add = (a, b) => a - b;\n",
  "test/calc.test.js": JS_TEST,
};

export const PY_TEST = "import calc\n\ndef test_adds():\n    assert calc.add(2, 3) == 5\n";
export const PY_FIX = { "calc.py": "def add(a, b):\n    return a + b\n" };
export const PYPROJECT = '[project]\nname = "calc"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n';
export const PY = {
  "pyproject.toml": PYPROJECT,
  "calc.py": "def add(a, b):\n    return a - b\n",
  "tests/test_calc.py": PY_TEST,
  "tests/test_other.py": "def test_truth():\n    assert True\n",
};

/** The cheapest project there is: its check passes when answer.txt holds 42. */
export const CHECK = "sh check.sh";
export const PLAIN = {
  "answer.txt": "41\n",
  "check.sh": 'grep -qx 42 answer.txt || { echo "FAIL: expected 42"; exit 1; }\n',
};
export const FIX = { "answer.txt": "42\n" };

/** Stands for TypeScript: tests in src/ are built into the ignored dist/, and run there. */
export const BUILD = "mkdir -p dist && cp src/calc.ts dist/calc.js && cp src/calc.test.ts dist/calc.test.js";
export const BUILT_TEST = 'require("node:assert").equal(require("./calc.js"), 42);\n';
export const BUILT = {
  ".gitignore": "dist\n",
  "src/calc.ts": "module.exports = 41;\n",
  "src/calc.test.ts": BUILT_TEST,
  "dist/calc.js": "module.exports = 41;\n",
  "dist/calc.test.js": BUILT_TEST,
};

/** Its check passes when the installed package says 42. The third item installs it. */
export const INSTALLED = [
  { ".gitignore": "node_modules\n", "registry/dep/index.js": "41\n", "app.js": "" },
  "grep -q 42 node_modules/dep/index.js",
  "mkdir -p node_modules && cp -r registry/dep node_modules/ && touch node_modules/.package-lock.json",
];

export function project(files, options) {
  const space = workspace(files, options);
  // Whatever plugins this machine has are no part of the test, and npm must not go looking for a newer npm.
  Object.assign(space.env, { PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1", npm_config_update_notifier: "false" });
  return space;
}

export const bash = (command) => call("Bash", { command });

/** A turn in which the model changes files. */
export const change = (files) => bash(commandToChange(files));

/** `null` deletes a file. */
export function commandToChange(files) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const steps = Object.entries(files).map(([path, text]) =>
    text === null
      ? `rm ${quoted(path)}`
      : `mkdir -p "$(dirname ${quoted(path)})" && printf %s ${quoted(text)} > ${quoted(path)}`,
  );
  return steps.join(" && ") || "true";
}

export const start = (space, script, options) =>
  open(space, script, { permissionMode: "bypassPermissions", ...options });

/** Plays a script to its end, and adds the verdict, each round's verdict and what the gate said to the model. */
export async function play(space, script, options) {
  const { run, model, session } = await start(space, script, options);
  const outcome = await run();
  const failedCall = outcome.results.find((result) => result.isError);
  if (failedCall) throw new Error(`The script's own call failed: ${failedCall.text}`);
  const verdicts = outcome.events.flatMap((event) => claimJudged.read(event)?.verification.verdict ?? []);
  return { ...outcome, model, session, verdicts, verification: outcome.terminal.verification };
}

/** The last thing that a request tells the model. */
export const lastWords = (request) =>
  request.messages
    .at(-1)
    .content.map((block) => block.text ?? "")
    .join("\n");
