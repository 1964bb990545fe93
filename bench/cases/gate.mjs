// What the gate costs in a session: its time over one plain run, and its memory beside many installed files.
import { median } from "../support/measure.mjs";
import { commitAll, inProject, runPlainly, workInSession, writeFiles } from "../support/projects.mjs";
import { SUITES } from "../support/suites.mjs";

const ROUNDS = 2;
const SLOW = { modules: 30, sleepMs: 85 };
const QUICK = { modules: 3, sleepMs: 0 };
const PACKAGES = 3000;
const FILES_IN_EACH = 50;

export default async function gate() {
  const rows = [];
  const all = [];
  for (const suite of SUITES) {
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) rounds.push(await timeGate(suite));
    const mean = (key) => rounds.reduce((sum, round) => sum + round[key], 0) / ROUNDS;
    rows.push(
      { name: `${suite.name}: one plain run`, value: mean("plainSeconds"), unit: "s", atLeast: 10 },
      { name: "  the gate, start known", value: mean("known"), unit: "times" },
      { name: "  the gate, start unknown", value: mean("unknown"), unit: "times" },
    );
    all.push(...rounds);
  }
  const typical = (key) => median(all.map((round) => round[key]));
  const installed = (PACKAGES * FILES_IN_EACH).toLocaleString("en");
  return [
    ...rows,
    { name: "Median of all, start known", value: typical("known"), unit: "times", limit: 1.3 },
    { name: "Median of all, start unknown", value: typical("unknown"), unit: "times", limit: 2.2 },
    { name: `Peak memory, ${installed} installed files`, value: await peakMemory(SUITES[0]), unit: "MiB", limit: 200 },
  ];
}

/** The first session finds an empty home. The second starts from the tree that the first one checked. */
function timeGate(suite) {
  return inProject({}, async (project) => {
    writeFiles(project.cwd, suite.files(SLOW));
    commitAll(project);
    if (suite.warmUp) await runPlainly(suite.warmUp, project);
    const plain = await runPlainly(suite.check, project);
    if (plain.exit !== 0) throw new Error(`The ${suite.name} suite fails:\n${plain.stdout}${plain.stderr}`);
    const unknown = await mend(project, suite, suite.mended(1, SLOW));
    commitAll(project);
    const known = await mend(project, suite, suite.mended(2, SLOW));
    return {
      plainSeconds: plain.seconds,
      unknown: unknown.gateSeconds / plain.seconds,
      known: known.gateSeconds / plain.seconds,
    };
  });
}

function peakMemory(suite) {
  return inProject({}, async (project) => {
    writeFiles(project.cwd, suite.files(QUICK));
    const files = Array.from({ length: FILES_IN_EACH }, (_, at) => [`file-${at}.js`, `module.exports = ${at};\n`]);
    for (let at = 0; at < PACKAGES; at++) {
      writeFiles(`${project.cwd}/node_modules/package-${at}/lib`, Object.fromEntries(files));
    }
    commitAll(project);
    return (await mend(project, suite, suite.mended(1, QUICK))).peakMiB;
  });
}

/** A gate that gave up early would look cheap, so only `verified` counts. */
async function mend(project, suite, change) {
  const session = await workInSession(project, suite.check, change);
  const { verdict, reason } = session.verification;
  if (verdict !== "verified") throw new Error(`The fix in the ${suite.name} suite ended as ${verdict}: ${reason}`);
  return session;
}
