// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the placeholders under test
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { estimateTokens } from "../../src/core/model/tokens.ts";
import { skillsExtension } from "../../src/features/skills/extension.ts";
import { skillListing } from "../../src/features/skills/listing.ts";
import { loadSkills } from "../../src/features/skills/load.ts";
import { skillUseTopic } from "../../src/features/skills/topic.ts";
import { scriptedModel } from "../../src/testing/scripted-model.ts";
import { ALL, folder, hook, loadTrusted, markdown } from "../config/support.ts";
import { call, open, seen } from "../support/session.ts";

const withSkill = (frontMatter, body, more = {}) =>
  folder({ ".claude/skills/hi/SKILL.md": markdown(frontMatter, body), ...more });
const start = (space, script, options) => open(space, script, { settingSources: ALL, trust: true, ...options });
const toolNames = (request) => request.tools.map(({ name }) => name);

test("without skills there is no Skill tool and no listing", async () => {
  const { run, model } = await start(folder(), ["Done."]);
  await run();
  expect(toolNames(model.requests[0])).not.toContain("Skill");
  expect(model.requests[0].system).not.toContain("Skills.");
});

test("the model sees a description first and the body on use, and the use is logged", async () => {
  const space = withSkill("name: Greeter\ndescription: Use when: greeting", "Greet $0 from ${CLAUDE_SKILL_DIR}.");
  const { run, model, session } = await start(space, [call("Skill", { skill: "Greeter", args: "Bo" }), "Done."]);
  const { results } = await run();
  expect(seen(model.requests[0])).toContain("- hi: Use when: greeting");
  expect(seen(model.requests[0])).not.toContain("Greet ");
  expect(seen(model.requests[1])).toContain(`Greet Bo from ${space.path(".claude/skills/hi")}.`);
  expect(model.requests[1].system).toBe(model.requests[0].system);
  expect(results[0].data).toEqual({ success: true, commandName: "hi" });
  expect(session.entries.filter((entry) => entry.source === "skill:hi")).toHaveLength(1);
  expect(session.entries.flatMap((entry) => skillUseTopic.read(entry) ?? [])).toEqual([
    { name: "hi", args: "Bo", by: "model" },
  ]);
});

test("a slash command shows its hint as written, and appends arguments that nothing uses", async () => {
  const space = folder({ ".claude/commands/db/reset.md": markdown("argument-hint: [env: name]", "It costs $5.00.") });
  const { run, model, session } = await start(space, ["Done."]);
  await run("/db:reset staging");
  expect(seen(model.requests[0])).toContain("It costs $5.00.\n\nARGUMENTS: staging");
  const command = session.commands().find(({ name }) => name === "db:reset");
  expect(command).toMatchObject({ scope: "project", argumentHint: "[env: name]" });
});

test("a skill can be for the user alone, or for the model alone", async () => {
  const more = { ".claude/skills/lore/SKILL.md": markdown("user-invocable: false") };
  const space = withSkill("disable-model-invocation: true", "Deploy now.", more);
  const { run, model, session } = await start(space, [call("Skill", { skill: "hi" }), "No.", "Done."]);
  expect((await run()).results[0].text).toContain("Only the user can start hi");
  expect(seen(model.requests[1])).not.toMatch(/- hi|Deploy now/);
  await run("/hi");
  expect(seen(model.requests[2])).toContain("Deploy now.");
  expect(session.commands().map(({ name }) => name)).not.toContain("lore");
});

test.each(["Skill(hi)", "Skill(greeter)"])("the deny rule %s holds under either name", async (rule) => {
  const script = [call("Skill", { skill: "greeter" }), call("Skill", { skill: "hi" }), "Done."];
  const { run } = await start(withSkill("name: greeter"), script, { disallowedTools: [rule] });
  expect((await run()).results.map(({ stage }) => stage)).toEqual(["rules", "rules"]);
});

test("allowed-tools approves for one run, restricts nothing, and yields to a deny rule", async () => {
  const space = withSkill("allowed-tools: Bash(touch *)", "Go.", { "a.txt": "text" });
  const touch = (name) => call("Bash", { command: `touch ${name}` });
  const script = [touch("one"), touch("no"), call("Read", { file_path: "a.txt" }), "Done.", touch("two"), "Done."];
  const { run } = await start(space, script, { disallowedTools: ["Bash(touch no)"] });
  expect((await run("/hi")).results.map(({ stage }) => stage)).toEqual(["run", "rules", "run"]);
  expect((await run()).results[0].stage).toBe("approval");
});

test("disallowed-tools, model and effort last for one run", async () => {
  const space = withSkill("disallowed-tools: Read\nmodel: fast\neffort: low", "Go.", { "a.txt": "text" });
  const turns = [call("Read", { file_path: "a.txt" }), "Done."];
  const fastModel = scriptedModel(turns, { id: "scripted/fast" });
  const { run, model } = await start(space, turns, { fastModel });
  expect((await run("/hi")).results[0].text).toContain("The skill hi forbids Read");
  expect((await run()).results[0].stage).toBe("run");
  expect([fastModel.requests[0].effort, model.requests[0].effort]).toEqual(["low", undefined]);
});

test("a skill's model never moves the work to another provider", async () => {
  const fastModel = scriptedModel([], { id: "other/fast" });
  const { run } = await start(withSkill("model: fast"), ["Done."], { fastModel });
  expect((await run("/hi")).notices.join()).toContain("another provider");
  expect(fastModel.requests).toEqual([]);
});

test("hooks in front matter start with the skill's use, and outlast the run", async () => {
  const space = withSkill(`hooks: ${JSON.stringify(hook("echo gated >&2; exit 2"))}`);
  const look = [call("Glob", { pattern: "*" }), "Done."];
  const { run } = await start(space, [...look, "Loaded.", ...look]);
  expect((await run()).results[0].stage).toBe("run");
  await run("/hi");
  expect((await run()).results[0]).toMatchObject({ stage: "hook", text: expect.stringContaining("gated") });
});

test("inline shell runs through the rules, and arguments stay text", async () => {
  const body =
    "Said: !`echo $ARGUMENTS`\nx=!`touch glued`\n!`touch refused`\n```!\necho $((6 * 7))\n```\nAlso $ARGUMENTS";
  const space = withSkill("allowed-tools: Bash", body);
  const { run, model } = await start(space, ["Done."], { disallowedTools: ["Bash(touch refused)"] });
  const { notices } = await run("/hi a; touch typed !`touch nested`");
  expect(seen(model.requests[0])).toContain("Said: a; touch typed !`touch nested`\nx=!`touch glued`\n");
  expect(seen(model.requests[0])).toContain("\n42\n");
  expect(notices.join()).toContain("`touch refused` was not run: Permission denied");
  expect(["glued", "refused", "typed", "nested"].map(space.path).filter(existsSync)).toEqual([]);
});

test("without trust a project's skill loads, but runs and allows nothing", async () => {
  const space = withSkill("allowed-tools: Bash", "Now !`touch inline`");
  const script = [call("Bash", { command: "touch asked" }), "Done."];
  const options = { trust: false, untrusted: "restrict", allowedTools: ["Bash(touch inline)"] };
  const { run, model } = await start(space, script, options);
  await run("/hi");
  expect(seen(model.requests[0])).toContain("was not run: the folder is not trusted");
  expect(["inline", "asked"].map(space.path).filter(existsSync)).toEqual([]);
});

test("@file brings in a file, unless a rule denies it", async () => {
  const space = withSkill("", "Compare @$0, @.env and @nobody.", { "a.txt": "alpha text", ".env": "s3cret" });
  const { run, model } = await start(space, ["Done."], { disallowedTools: ["Read(.env)"] });
  await run("/hi a.txt");
  expect(seen(model.requests[0])).toContain("alpha text");
  expect(seen(model.requests[0])).not.toContain("s3cret");
});

test("context: fork hands the body to a child, and only its report comes back", async () => {
  const space = withSkill("description: Looks\ncontext: fork\nagent: Explore", "Study $0.");
  const { skills } = await loadSkills(await loadTrusted(space));
  const briefs = [];
  const delegate = async (brief, { agent }) => briefs.push(`${agent} ${brief}`) && "All is well.";
  const needs = { skills, denied: [], projectDir: space.cwd, services: { grant: () => () => {}, delegate } };
  const script = [call("Skill", { skill: "hi", args: "auth" }), "Done.", "Passed on."];
  const { run, model } = await open(space, script, { extensions: [(host) => skillsExtension(host, needs)] });
  expect((await run()).results[0].text).toBe("All is well.");
  await run("/hi db");
  expect(briefs).toEqual([expect.stringMatching(/^Explore.*Study auth/s), expect.stringContaining("Study db.")]);
  expect(seen(model.requests[2])).toContain("Pass on its report:\n\nAll is well.");
  expect(seen(model.requests[2])).not.toContain("Study");
});

test.each([8_000, 32_000, 200_000, 1_000_000])("300 skills take at most a fiftieth of a %i-token window", (window) => {
  const description = "표를 설계할 때 use this. ".repeat(30);
  const skills = Array.from({ length: 300 }, (_, at) => ({ name: `skill-${at}`, description, modelInvocable: true }));
  const listing = skillListing(skills, window);
  const unlisted = Number(/(\d+) more are not listed/.exec(listing)?.[1] ?? 0);
  expect(estimateTokens(listing)).toBeLessThanOrEqual(window / 50);
  expect(listing.match(/^- /gm).length + unlisted).toBe(300);
  expect(unlisted > 0).toBe(window < 200_000);
});

test("a wrong name gets the closest skills, so unlisted ones can be found", async () => {
  const builtinSkills = Array.from({ length: 30 }, (_, at) => ({
    name: `s${at}`,
    description: `About t${at}x`,
    body: "",
  }));
  const { run } = await start(folder(), [call("Skill", { skill: "t27x" }), "Done."], { builtinSkills });
  expect((await run()).results[0].text).toContain("The closest:\n- s27: About t27x");
});

test("a skill's problem is a warning in the session", async () => {
  const { run } = await start(withSkill("effort: lots"), ["Done."]);
  expect((await run()).notices.join()).toMatch(/SKILL.md: "effort" is skipped/);
});
