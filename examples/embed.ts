// Runs one task, and believes the harness instead of the model.
import { createSession } from "gaffer-agent";
import { scriptedModel } from "gaffer-agent/testing";

// With a key, use a name here: "anthropic/claude-sonnet-4-5".
const model = scriptedModel([
  "The changelog is written.",
  { calls: [{ name: "Write", input: { file_path: "CHANGELOG.md", content: "# Changes\n" } }] },
  "Now it is.",
]);

await using session = await createSession({ model, checks: ["test -s CHANGELOG.md"], permissionMode: "acceptEdits" });
const result = await session.run("Start a changelog");
console.log(`claim: ${result.text}`);
console.log(`evidence: ${result.verification?.verdict}`);
