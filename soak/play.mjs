// One run: its lives in turn, and the promises after each.
import { rm } from "node:fs/promises";
import { mountDisk } from "./disk.mjs";
import { live } from "./life.mjs";
import { belongingsOf, logsIn } from "./observe.mjs";
import { describe } from "./plan.mjs";
import { PROMISES } from "./promises.mjs";
import { undoAndRedo } from "./undo.mjs";
import { isUnattended } from "./ways.mjs";
import { makeWorld } from "./world.mjs";

/** `note` counts what really happened, so that the totals show a fault that never lands. */
export async function play(plan, { keep, note }) {
  const world = await makeWorld(plan);
  const disk = plan.lives.some(({ blow }) => blow?.kind.endsWith("disk")) ? await mountDisk(world) : undefined;
  const run = { plan, world, disk, note, before: await belongingsOf(world), lives: [], undoneUpTo: 0 };
  const breaches = [];
  note(`way, ${plan.way}`);
  try {
    const toLive = [...plan.lives];
    for (const planned of toLive) {
      const life = { ...(await live(run, planned)), logs: logsIn(world), belongings: await belongingsOf(world) };
      // A dispatcher can spend a life on publishing the errors of the one before. The user then retries.
      if (planned === plan.lives.at(-1) && life.claims.some(({ verdict }) => verdict === "error"))
        toLive.push({ ...planned, number: planned.number + 1 });
      life.isLast = planned === toLive.at(-1);
      run.lives.push(life);
      for (const { verdict = "none" } of life.claims) note(`verdict, ${verdict}`);
      for (const [name, check] of Object.entries(PROMISES)) {
        for await (const breach of check(life, run)) breaches.push(`Life ${life.number}, ${name}: ${breach}`);
      }
      if (!isUnattended(plan)) {
        for await (const breach of undoAndRedo(life, run)) breaches.push(`After life ${life.number}: ${breach}`);
      }
      if (breaches.length > 0) break;
    }
  } catch (error) {
    breaches.push(`The soak could not go on: ${error.stack}`);
  }
  await Promise.all([disk?.unmount(), world.forge?.close()]);
  if (!keep) await rm(world.root, { recursive: true, force: true, maxRetries: 5 });
  const story = [describe(plan), ...run.lives.map(storyOf), ...(keep ? [`Its files are in ${world.root}.`] : [])];
  return { breaches: [...new Set(breaches)], story: story.join("\n\n") };
}

function storyOf({ number, executeRun, blow, struck, exit, results, undos }) {
  return [
    `Life ${number}: gaffer ${exit.args.slice(0, 3).join(" ")} …, ${executeRun}${struck ? `, ${JSON.stringify(blow)}` : ""}`,
    ...results.map(({ agent, name, input, said }) => `  ${agent} ${name} ${brief(input)} → ${brief(said)}`),
    `Ended with ${exit.signal ?? exit.code}.`,
    exit.stderr + exit.stdout,
    ...undos.map(({ args, stderr, stdout }) => `${args[1]}: ${stderr}${stdout}`),
  ].join("\n");
}

const brief = (value) => JSON.stringify(value).slice(0, 160);
