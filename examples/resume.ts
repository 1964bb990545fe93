// A session is its log. Keep the entries anywhere, and hand them back to go on.
// Without a store of your own, pass `resume: session.id` instead.
import { createSession, type Entry, memoryStore } from "gaffer-agent";
import { scriptedModel } from "gaffer-agent/testing";

const entries: Entry[] = [];
const model = scriptedModel(({ messages }) => `I can see ${messages.length} messages.`);

for (const prompt of ["Hello", "Still there?"]) {
  await using session = await createSession({ model, store: memoryStore(entries) });
  console.log((await session.run(prompt)).text);
}
