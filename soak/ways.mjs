// The command that begins a life. After a fault it is what the manual tells a user to do.
import { gaffer } from "./cli.mjs";
import { REPOSITORY } from "./forge.mjs";
import { MODELS, promptFor, sessionFlags } from "./world.mjs";

export const isUnattended = ({ way }) => ["run", "dispatch", "forge"].includes(way);

export function commandFor(plan, world, life) {
  return (isUnattended(plan) ? unattended : headless)(plan, world, life);
}

/** Runs `gaffer -p` without the hooks, the server and the check of a life. */
export function runBare({ plan, world }, server, args) {
  const flags = ["--model", `${plan.wire}/${MODELS.lead}`, "--setting-sources", "local"];
  return gaffer(withModel(world, server, plan), ["-p", ...args, ...flags]);
}

/** The world's own key takes the place of the mock's. */
export function withModel(world, server, { wire }) {
  return { ...world, env: { ...server.envFor(wire), ...world.env } };
}

async function headless(plan, world, { number }) {
  const stored = number > 1 && (await gaffer(world, ["sessions", "--json"])).stdout.includes('"id"');
  const prompt = `${plan.way === "vibe" ? "/vibe " : ""}${promptFor("a")} PROMPT(${number})`;
  return ["-p", prompt, ...(stored ? ["--continue"] : []), "--output-format", "json", ...sessionFlags(plan)];
}

async function unattended(plan, world, { number }) {
  const flags = ["--json", "--attempts", "2", "--retry-delay", "0", "--contract", "none", ...sessionFlags(plan)];
  const issues = number > 1 ? ((await gaffer(world, ["status", "--json"])).json?.issues ?? []) : [];
  if (plan.way !== "run") {
    for (const { id } of issues.filter(({ state }) => state === "done")) await gaffer(world, ["retry", id]);
    const board = plan.way === "forge" ? ["--github", REPOSITORY] : ["--board", world.board];
    return ["dispatch", "--once", ...board, ...flags];
  }
  const [task] = issues;
  if (task && task.state !== "done") await gaffer(world, ["cancel", task.id]);
  return task ? ["retry", task.id, ...flags] : ["run", promptFor("a"), ...flags];
}

/** What a life's output claims, for each lead: a verdict, and the commit if the work is not in the checkout. */
export function claimsOf(plan, { json }) {
  if (!json) return [];
  if (!isUnattended(plan)) {
    const { verdict, tree, left_out = [] } = json.verification ?? {};
    return [{ lead: "a", verdict, tree, leftOut: left_out.map(({ file }) => file) }];
  }
  return (json.issues ?? [json]).map(({ id, outcome, branch, commit, verification }) => {
    return { lead: plan.way === "dispatch" ? id : "a", verdict: outcome, branch, commit, tree: verification?.tree };
  });
}
