// Questions in an editor that offers no forms.
import { expect, test } from "vitest";
import { createEditor } from "../../src/acp/editor.ts";
import { trackCalls } from "../../src/acp/open-calls.ts";
import { createQuestions } from "../../src/acp/questions.ts";

async function ask(labels, optionId) {
  const said = [];
  const client = {
    notify: async (_, { update }) => void said.push(update.content?.text),
    request: async () => ({ outcome: { outcome: "selected", optionId } }),
  };
  const editor = createEditor(client, {}, "id", "/");
  const choices = [{ question: "Q", options: labels.map((label) => ({ label })) }];
  const questions = createQuestions(editor, trackCalls(editor));
  return { ...(await questions.ask({ kind: "choice", choices }, new AbortController().signal)), said: said.join("") };
}

test("a closing refusal is the answer to a no, and no other option is", async () => {
  expect((await ask(["Keep waiting", "Cancel"], "allow_once")).answers).toEqual({ Q: "Keep waiting" });
  expect((await ask(["Keep waiting", "Cancel"], "reject_once")).answers).toEqual({ Q: "Cancel" });
  expect((await ask(["Keep it", "Delete it"], "reject_once")).allow).toBe(false);
});

test("a question for free text says that it needs a form", async () => {
  expect(await ask([], "allow_once")).toMatchObject({ allow: false, said: expect.stringContaining("needs a form") });
});
