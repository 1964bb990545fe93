// Generated projects with a lint step and sleeping tests. Each module has the same bug: a fee can exceed its cap.

const AMOUNTS = [10, 20, 30, 40];
const CAP = 500;
const OVER_THE_CAP = 9000;

const javascript = {
  name: "node:test",
  check: "npm test",
  shared: {
    ".gitignore": "node_modules/\n",
    "package.json": JSON.stringify({
      type: "module",
      scripts: {
        lint: 'for file in src/*.js; do node --check "$file" || exit 1; done',
        test: "npm run lint && node --test --test-concurrency=1 test/",
      },
    }),
  },
  module: (at, { capped, cases, sleepMs }) => ({
    [`src/fee${at}.js`]: `export function fee(amount) {
  return ${capped ? `Math.min(amount * 2, ${CAP})` : "amount * 2"};
}
`,
    [`test/fee${at}.test.js`]: `import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fee } from "../src/fee${at}.js";
${each(
  cases,
  (amount, fee) => `
test("fee ${at} on ${amount}", async () => {
  await sleep(${sleepMs});
  assert.equal(fee(${amount}), ${fee});
});
`,
)}`,
  }),
};

const python = {
  name: "pytest",
  check: "make test",
  shared: {
    ".gitignore": "__pycache__/\n",
    Makefile: "test: lint\n\tpython3 -m pytest\n\nlint:\n\tpython3 -m tabnanny fees tests\n",
    "fees/__init__.py": "",
  },
  module: (at, { capped, cases, sleepMs }) => ({
    [`fees/fee${at}.py`]: `def fee(amount):
    return ${capped ? `min(amount * 2, ${CAP})` : "amount * 2"}
`,
    [`tests/test_fee${at}.py`]: `import time

from fees.fee${at} import fee
${each(
  cases,
  (amount, fee) => `

def test_fee_on_${amount}():
    time.sleep(${sleepMs / 1000})
    assert fee(${amount}) == ${fee}
`,
)}`,
  }),
};

const go = {
  name: "go test",
  check: "go vet ./... && go test -count=1 ./...",
  /** Fills the build cache, which would make the first run the slowest. */
  warmUp: "go vet ./... && go test -run none ./...",
  shared: { "go.mod": "module example.invalid/fees\n\ngo 1.21\n" },
  module: (at, { capped, cases, sleepMs }) => ({
    [`fee${at}.go`]: `package fees

func Fee${at}(amount int) int {
	return ${capped ? `min(amount*2, ${CAP})` : "amount * 2"}
}
`,
    [`fee${at}_test.go`]: `package fees

import (
	"testing"
	"time"
)
${each(
  cases,
  (amount, fee) => `
func TestFee${at}On${amount}(t *testing.T) {
	time.Sleep(${sleepMs} * time.Millisecond)
	if got := Fee${at}(${amount}); got != ${fee} {
		t.Errorf("got %d", got)
	}
}
`,
)}`,
  }),
};

/** `files` makes the project. `mended` makes a change that caps one module's fee and adds a test to its test file. */
export const SUITES = [javascript, python, go].map(({ shared, module, ...suite }) => ({
  ...suite,
  files({ modules, sleepMs }) {
    const all = Array.from({ length: modules }, (_, at) => module(at, { capped: false, cases: AMOUNTS, sleepMs }));
    return Object.assign({}, shared, ...all);
  },
  mended: (at, { sleepMs }) => module(at, { capped: true, cases: [...AMOUNTS, OVER_THE_CAP], sleepMs }),
}));

function each(amounts, testOf) {
  return amounts.map((amount) => testOf(amount, Math.min(amount * 2, CAP))).join("");
}
