// A front end shows events. It needs to know no tool: calls describe themselves, and notes are typed.
import { createSession, topics } from "gaffer-agent";
import { scriptedModel } from "gaffer-agent/testing";

const model = scriptedModel([
  { calls: [{ name: "Write", input: { file_path: "notes.txt", content: "Buy milk.\n" } }] },
  { calls: [{ name: "TaskCreate", input: { subject: "Tidy the notes", description: "Sort them by date." } }] },
  "I have added a task.",
]);

await using session = await createSession({ model, permissionMode: "acceptEdits" });
for await (const event of session.prompt("Plan the work on my notes")) {
  if (event.type === "tool_start" && event.paths.length > 0) console.log(`${event.effect} ${event.title}`);
  for (const { id, status, subject } of topics.tasks.read(event)?.changed ?? []) {
    if (status !== "deleted") console.log(`task ${id} is ${status}: ${subject}`);
  }
  if (event.type === "terminal") console.log(event.reason);
}
