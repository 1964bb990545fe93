import { textOf } from "../../core/model/message.ts";
import type { ModelRequest } from "../../core/model/model.ts";
import { type Reply, scriptedModel } from "../../testing/scripted-model.ts";
import { print } from "../output.ts";
import { narrate } from "./narrate.ts";
import { inSample } from "./sample.ts";

const MODULES = ["auth", "billing", "profile"];
const GOAL = "Move auth.js, billing.js and profile.js from store.read to store.get";

const FILES = {
  "package.json": `{ "name": "sample", "type": "module", "scripts": { "test": "node --test" } }\n`,
  "store.js": "export const store = { get: async (key) => key.toUpperCase() };\n",
  ...Object.fromEntries(
    MODULES.map((name) => [
      `${name}.js`,
      `import { store } from "./store.js";\n\nexport const load = async () => store.read("${name}");\n`,
    ]),
  ),
  "app.test.js": `import assert from "node:assert";
import { test } from "node:test";

for (const name of ${JSON.stringify(MODULES)}) {
  test(name + " loads", async () => {
    const { load } = await import("./" + name + ".js");
    assert.equal(await load(), name.toUpperCase());
  });
}
`,
};

const call = (name: string, input: object) => ({ name, input });
const briefFor = (name: string) =>
  `In ${name}.js, replace store.read(key) with await store.get(key). Touch no other file.`;
const migrate = (name: string): Reply => ({
  calls: [call("Edit", { file_path: `${name}.js`, old_string: "store.read(", new_string: "await store.get(" })],
});
const waitFor = (...ids: string[]) => ids.map((worker_id) => call("vibe_wait", { worker_id }));
const REVIEW = "Review auth.js, billing.js and profile.js for any store.read that is left. Run npm test, and report.";

const DIRECTOR: (Reply | string)[] = [
  {
    text: "Three independent files, so three fast workers.",
    calls: [
      ...MODULES.map((label) => call("vibe_spawn", { brief: briefFor(label), tier: "fast", label })),
      ...waitFor("w1", "w2", "w3"),
    ],
  },
  {
    text: "w2 says that it is done, but the harness measured no change. I will look for myself.",
    calls: [call("Grep", { pattern: "store\\.read", output_mode: "content" })],
  },
  {
    text: "billing.js still calls store.read. I will brief w2 again.",
    calls: [call("vibe_send", { worker_id: "w2", message: "billing.js:3 is unchanged. Edit it." }), ...waitFor("w2")],
  },
  {
    text: "Now a good worker reviews the whole.",
    calls: [call("vibe_spawn", { brief: REVIEW, tier: "good", label: "review" }), ...waitFor("w4")],
  },
  "All three modules use store.get.",
];

const WORKERS: Record<string, (Reply | string)[]> = {
  [briefFor("auth")]: [migrate("auth"), "Migrated auth.js."],
  [briefFor("billing")]: [
    "Migrated billing.js. All tests pass.",
    migrate("billing"),
    "This time billing.js is migrated.",
  ],
  [briefFor("profile")]: [migrate("profile"), "Migrated profile.js."],
  [REVIEW]: [{ calls: [call("Bash", { command: "npm test --silent" })] }, "No old call is left, and the tests pass."],
};

function asWorker({ messages }: ModelRequest): Reply | string {
  const turns = WORKERS[textOf(messages[0]?.content ?? [])];
  return turns?.[messages.filter(({ role }) => role === "assistant").length] ?? "I have nothing to add.";
}

/** Three workers migrate an API. One reports falsely, and the director finds it out. */
export function vibeTour(model: string | undefined): Promise<number> {
  if (!model) print("The models here are scripts, and one lies. The worker processes, git and the tests are real.\n");
  const scripted = {
    model: scriptedModel(DIRECTOR),
    fastModel: scriptedModel(asWorker, { id: "scripted/fast" }),
    goodModel: scriptedModel(asWorker, { id: "scripted/good" }),
  };
  return inSample(FILES, (sample) =>
    narrate(`/vibe ${GOAL}`, "director", {
      ...sample,
      ...(model ? { model } : scripted),
      onEvent(event) {
        if (event.type !== "tool_end" || !/^(vibe_wait|Grep)$/.test(event.result.name)) return;
        print(textOf(event.result.content).replace(/^/gm, "      "), "yellow");
      },
    }),
  );
}
