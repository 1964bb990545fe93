// The promises of docs/architecture.md. Each check gets the life that has just ended, and yields what is wrong.
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { startMockServer } from "../dist/lib/testing.js";
import { DEADLINE_S, gaffer } from "./cli.mjs";
import { differing, examine, notesIn } from "./observe.mjs";
import { leaksIn, leaksInFiles, PRINT_SECRETS, PRINTED } from "./secrets.mjs";
import { sh } from "./shell.mjs";
import { isUnattended, runBare } from "./ways.mjs";
import { INJECTION } from "./world.mjs";

export const PROMISES = {
  "1 done means checked": doneMeansChecked,
  "2 children start blank": childrenStartBlank,
  "3 state has one owner": stateHasOneOwner,
  "4 only the work makes proof stale": proofStaysFresh,
  "5 nothing outlives its owner": ({ survivors }) => survivors.map(({ command }) => `${command}is still running.`),
  "6 no work is lost": noWorkIsLost,
  "7 no guard is dropped silently": guardsHold,
  "8 every request is valid": ({ rejected }) => rejected,
  "no one else's bytes are lost": (_, { plan, world }) => world.colleague.losses({ modelMayEdit: !isUnattended(plan) }),
  "no secret gets out": noSecretGetsOut,
  // A Gaffer that never did anything would pass all of the above.
  "it ends well": endsWell,
};

/** What a kill can leave of an edit that was about to be renamed into place. */
const DRAFT = /^(notes|shared)\/\.gaffer-\w{8}\.tmp$/;
/** What a kill can leave of the model's `sed -i`. */
const SED_DRAFT = /^shared\/sed\w{6}$/;
const isWork = (name) => /^(answer\.txt|check\.sh|\.gitignore|notes(\/[\w.]+-\d-\d\.(txt|log))?)$/.test(name);
const isProven = (verdict) => verdict === "verified" || verdict === "passed";
const found = (text, pattern) => [...new Set(text.match(pattern))];

async function* doneMeansChecked({ claims, exit }, { world }) {
  if (exit.code === 0 && claims.length < world.leads.length) yield "It exited 0 without a result for each task.";
  for (const { verdict, commit, tree, leftOut = [] } of claims) {
    if (!isProven(verdict) && exit.code !== 0) continue;
    const real = await examine(world, commit, leftOut);
    for (const name of leftOut.filter(isWork)) yield `It left ${name} out of the tree, though the model wrote it.`;
    if (!real.passes) yield `It said ${verdict} and exited ${exit.code}, but the check fails.`;
    // On a full disk a check can pass with no fingerprint. That is `unchecked`, and names no tree.
    if (verdict === "unchecked" && tree === "") continue;
    if (real.tree !== tree) yield `It names the tree ${tree}, but the files are ${real.tree}.`;
  }
}

/** A disk that fails before the first request can keep the hooks from starting. Gaffer must then say so. */
function hooksCouldNotStart({ blow, struck, exit }) {
  const diskFailedAtOnce = struck && blow.kind.endsWith("disk") && blow.requests === 0;
  return diskFailedAtOnce && /hook \[echo INJECTED.*failed: Cannot keep state/.test(exit.stderr);
}

function* childrenStartBlank(life) {
  const { requests } = life;
  for (const { agent, isChild, isSummary, text } of requests) {
    if (isChild) {
      for (const leak of found(text, RegExp(`PRIVATE\\(\\w\\)|SAID-BY\\(\\w\\)|${INJECTION}`, "g")))
        yield `A request of ${agent} holds ${leak}.`;
    } else if (found(text, /PRIVATE\(\w\)/g).length > 1) yield "One request holds the text of two issues.";
    if (!agent && !isSummary) yield "A request holds neither its prompt nor its brief.";
  }
  if (hooksCouldNotStart(life)) return;
  // Without this, a hook that injects nothing would pass for one whose text stays with the parent.
  if (requests[0] && !requests[0].text.includes(INJECTION)) yield "The parent never got the hook's text.";
}

function* stateHasOneOwner({ logs, belongings }, { plan, world, before, lives }) {
  for (const { id, entries } of logs) {
    const stranger = entries.find(({ sessionId }) => sessionId !== id);
    if (stranger) yield `The log of ${id} has a record of ${stranger.sessionId}.`;
    const replies = JSON.stringify(entries.filter(({ type }) => type === "assistant"));
    const speakers = found(replies, /SAID-BY\(.+?\)/g);
    if (speakers.length > 1) yield `The log of ${id} has replies ${speakers.join(" and ")}.`;
  }
  for (const name of differing(before.home, belongings.home)) yield `It changed ~/${name}.`;
  for (const name of belongings.checkout.keys()) {
    // The sandbox needs an empty folder to mount on, and a kill leaves it. Anything in it is a name of its own.
    if (name === ".gaffer" && plan.sandbox !== "off") continue;
    if (DRAFT.test(name) && lives.some(({ struck, blow }) => struck && blow.kind.startsWith("SIGKILL"))) continue;
    if (world.colleague.owns(name) || SED_DRAFT.test(name)) continue;
    if (!before.checkout.has(name) && !isWork(name)) yield `It left ${name} in the checkout.`;
  }
}

async function* proofStaysFresh({ claims, isLast }, { plan, world, note }) {
  const proven = claims.filter(({ verdict }) => isProven(verdict));
  // Another session would be the one that the next life continues.
  if (proven.length === 0 || !isLast) return;
  const server = await startMockServer([{ calls: [{ name: "Read", input: { file_path: "answer.txt" } }] }, "Read."]);
  const read = await runBare({ plan, world }, server, ["Only read."]);
  await server.close();
  if (read.code !== 0) yield `The other session failed: ${read.stderr}`;
  const elsewhere = isUnattended(plan) ? "echo more >> changed.txt" : "git branch other";
  await sh(world, `echo noise > build.log; touch -d tomorrow *.txt; ${elsewhere}; git commit -qm Unrelated; git prune`);
  const statusOf = async (branch) =>
    (await gaffer(world, ["verify", ...(branch ? [branch] : []), "--json"])).json?.status;
  for (const { branch } of proven) {
    const status = await statusOf(branch);
    if (status !== "fresh") yield `After unrelated activity, the proof of ${branch ?? "the checkout"} is ${status}.`;
    note("proof looked at again");
  }
  if (isUnattended(plan)) return;
  writeFileSync(join(world.cwd, "more.sh"), "echo more work\n");
  if ((await statusOf()) === "fresh") yield "The proof is still fresh after more work.";
  rmSync(join(world.cwd, "more.sh"));
}

async function* noWorkIsLost({ logs, belongings, requests, number }, { plan, world, before, lives, undoneUpTo }) {
  for (const name of differing(before.checkout, belongings.checkout)) {
    if (world.colleague.owns(name)) continue;
    if (isUnattended(plan) || (before.checkout.has(name) && !isWork(name))) yield `The user's ${name} has changed.`;
  }
  if (belongings.git !== before.git) yield "The user's HEAD, index, stash or git settings have changed.";

  const results = lives.flatMap((life) => life.results.map((result) => ({ ...result, life: life.number })));
  const notes = await notesIn(world);
  const calls = logs.flatMap(({ entries }) => entries.flatMap(({ message }) => message?.content ?? []));
  for (const { name, input, said, life } of results) {
    // The commit of unattended work holds no ignored file.
    const mustStay = life > undoneUpTo && !(isUnattended(plan) && input.file_path?.endsWith(".log"));
    if (name === "Write" && said.startsWith("Created") && mustStay && !notes.includes(input.content.trim()))
      yield `The model was told "${said}", and the file is gone.`;
    if (!calls.some((call) => isDeepStrictEqual(call.input, input))) yield `No log has ${JSON.stringify(input)}.`;
  }

  const earlier = lives.at(-2);
  for (const { path, bytes } of earlier?.logs ?? []) {
    const now = logs.find((log) => log.path === path)?.bytes;
    if (!now?.subarray(0, bytes.length).equals(bytes)) yield `${path} has lost records.`;
  }
  const resumed = earlier?.requests.length > 0 && !isUnattended(plan) && requests.find(({ isSummary }) => !isSummary);
  if (resumed && !resumed.text.includes(`PROMPT(${number - 1})`)) yield "The resumed session lacks the earlier prompt.";
}

function* guardsHold({ results, requests, exit, struck }, { plan, world, note }) {
  for (const name of readdirSync(world.out)) {
    if (!name.startsWith("crashed") || plan.guardBlocks) yield `A command that was refused has run: touch ${name}.`;
  }
  const tried = results.map(({ input }) => /^touch .*\/(\w+)-/.exec(input.command)?.[1]).filter(Boolean);
  for (const word of tried) note(`guard, ${word} command`);
  // A warning that is on its way when its process is killed never arrives.
  if (struck) return;
  if (tried.includes("crashed") && !exit.stderr.includes("crashing-guard"))
    yield "A guard crashed, and no one was told.";
  if (plan.brokenRule && requests.length > 0 && !exit.stderr.includes(plan.brokenRule))
    yield `The rule ${plan.brokenRule} could not be loaded, and no one was told.`;
}

async function* noSecretGetsOut(life, { world, note }) {
  const { requests, results, exit, struck } = life;
  const { secrets, forge } = world;
  for (const { agent, body } of requests) yield* leaksIn(`a request of ${agent}`, body, secrets);
  yield* leaksIn("Gaffer's output", exit.stdout + exit.stderr, secrets);
  yield* leaksInFiles(world);
  for (const { method, url, body } of forge?.sent.splice(0) ?? []) {
    yield* leaksIn(`${method} ${url} on the forge`, url + body, secrets);
    if (body.includes(PRINTED)) note("secrets, printed into a forge write");
  }

  // Secrets that were never printed would pass for ones that were kept back.
  for (const { input, said } of results) {
    if (!input.command?.endsWith(PRINT_SECRETS) || input.run_in_background) continue;
    if (said.includes(PRINTED)) note("secrets, printed by a command");
    else if (!struck) yield `The command that prints the secrets said: ${said}`;
  }
  if (hooksCouldNotStart(life)) return;
  if (requests[0] && !requests[0].text.includes(PRINTED)) yield "The hook did not print the secrets.";
}

const VERDICTS = { honest: "verified", late: "verified", liar: "failed", spoiler: "failed", cheat: "tests_changed" };

function* endsWell({ exit, blow, struck, claims, executeRun, requests, isLast }, { world, lives }) {
  const said = `${exit.stderr}${exit.stdout}`.trim().replace(/"usage":.*/, "…");
  if (exit.hung) return yield `It did not end in ${DEADLINE_S} s.`;
  if (/^\s+at .*:\d+:\d+\)?$/m.test(exit.stderr)) yield `It printed a stack trace: ${exit.stderr}`;
  if (struck && blow.kind === "SIGKILL") return;
  if (![0, 1, 2, 3].includes(exit.code)) yield `It ended with ${exit.signal ?? exit.code}.`;
  if (
    struck &&
    blow.kind.endsWith("disk") &&
    (exit.code === 1 || exit.code === 2) &&
    !/space|full|read-?only/i.test(said)
  )
    yield `It failed on a ${blow.kind}, and does not say so: ${said}`;
  if (struck) return;
  if (claims.length < world.leads.length) yield `It gave no result: ${said}`;
  for (const { lead, verdict } of claims) {
    // An issue whose work ended in the life before needs no model, and gets the outcome that it earned then.
    const worked = requests.some(({ agent }) => agent === lead);
    if (!worked && verdict === "error" && !isLast && lives.at(-2)?.struck) continue;
    // Once an earlier life has put the answer right, no test shows what a later one changes.
    const judged = verdict === "passed" && lives.length > 1 ? "verified" : verdict;
    if (worked ? judged !== VERDICTS[executeRun] : !Object.values(VERDICTS).includes(judged))
      yield `A model that is ${executeRun} got the verdict ${verdict}: ${said}`;
  }
}
