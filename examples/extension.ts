// An extension has the seams that Gaffer's own features use.
import { createSession, type ExtensionFactory } from "gaffer-agent";
import { scriptedModel } from "gaffer-agent/testing";

const houseRules: ExtensionFactory = ({ inbox }) => ({
  name: "house rules",
  judge: ({ name }) => (name === "Bash" ? { decision: "deny", reason: "There is no shell here." } : undefined),
  onStop(claim) {
    if (!claim.includes("Risk:"))
      inbox.push({ source: "house rules", content: 'End with a line that starts "Risk:".' });
  },
});

const model = scriptedModel([{ calls: [{ name: "Bash", input: { command: "ls" } }] }, "Looks fine.", "Risk: none."]);
await using session = await createSession({ model, extensions: [houseRules] });
const { denials, text } = await session.run("Review this folder");
console.log(`${denials.length} call refused. ${text}`);
