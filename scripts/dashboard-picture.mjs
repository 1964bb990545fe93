// Makes docs/images/dashboard.png from a run of the built CLI on a small board. Only the model is a script.
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CLI, inScratch } from "../bench/support/measure.mjs";
import { startMockServer } from "../dist/lib/testing.js";
import { withDashboard } from "../test/dashboard/serve.mjs";

const testOf = (name, title, actualAndExpected) => `import assert from "node:assert/strict";
import { test } from "node:test";
import { ${name} } from "./${name}.js";

test("${title}", () => assert.equal(${actualAndExpected}));
`;

const FILES = {
  "total.js": "export const total = (price, discount) => price * (1 - discount);\n",
  "total.test.js": testOf("total", "takes off the discount", "total(20, 0.25), 15"),
  "package.json": `{ "type": "module", "scripts": { "test": "node --test" } }\n`,
  ".npmrc": "loglevel=silent\nupdate-notifier=false\n",
};

const call = (name, input) => ({ calls: [{ name, input }] });
const write = (file_path, content) => [call("Write", { file_path, content })];
const total = (body) => [
  call("Read", { file_path: "total.js" }),
  ...write("total.js", `export const total = (price, discount) => ${body};\n`),
];

/** Each issue's title, and the model's turns over all its attempts. */
const ISSUES = {
  41: [
    "Reject empty coupon codes",
    ...write("isCoupon.js", "export const isCoupon = (code) => !!code.trim();\n"),
    ...write("isCoupon.test.js", testOf("isCoupon", "refuses a blank code", 'isCoupon(" "), false')),
    "Done.",
  ],
  42: ["Explain discounts in the manual", ...write("discounts.md", "A discount is a share of the price.\n"), "Done."],
  43: [
    "Round invoice totals to whole cents",
    ...total("(price * (1 - discount)).toFixed(2)"),
    "Totals are now rounded to two decimals. All tests pass.",
    ...total("Math.round(price * (1 - discount) * 100) / 100"),
    ...write("rounding.test.js", testOf("total", "rounds to whole cents", "total(9.99, 0.15), 8.49")),
    "toFixed returned a string. The total is now rounded as a number.",
  ],
  44: [
    "Charge VAT on shipping",
    call("ReportBlocked", { reason: "Which VAT rate applies abroad?" }),
    "I need the rate.",
  ],
  45: ["Return totals in cents", ...total("price * (1 - discount) * 100"), "Done.", "It all passes now."],
};

function reply(request) {
  const prompt = JSON.stringify(request.messages);
  const turns = Object.values(ISSUES).find(([title]) => prompt.includes(title));
  const [turn = "Done."] = turns.splice(1, 1);
  return turn;
}

await inScratch(FILES, async ({ cwd: made, home, env }) => {
  const cwd = join(home, "shop");
  const board = join(home, "issues");
  renameSync(made, cwd);
  mkdirSync(board);
  for (const [id, [title]] of Object.entries(ISSUES)) writeFileSync(join(board, `${id}.md`), `# ${title}\n`);
  const model = await startMockServer(reply);
  const flags = "--once --trust --contract none --attempts 2 --retry-delay 0 --check-rounds 1 --concurrency 2";
  const args = [CLI, "dispatch", "--board", board, "--check", "npm test", ...flags.split(" ")];
  const log = await new Promise((resolve) =>
    execFile(process.execPath, args, { cwd, env: { ...env, ...model.env } }, (_, out, err) => resolve(err + out)),
  );
  await model.close();
  const { issues } = JSON.parse(execFileSync(process.execPath, [CLI, "status", "--json"], { cwd, env }));
  const outcomes = issues.map(({ outcome }) => outcome).sort();
  if (outcomes.join() !== "blocked,failed,passed,verified,verified") throw new Error(`The run went astray:\n${log}`);

  await withDashboard({ cwd, env }, async (browser, url) => {
    const page = await browser.newPage({ viewport: { width: 1180, height: 820 }, locale: "en-GB" });
    await page.goto(`${url}#issue=43`);
    await page.getByText("False claim", { exact: true }).waitFor();
    await page.screenshot({ path: fileURLToPath(new URL("../docs/images/dashboard.png", import.meta.url)) });
  });
});
