// What a user does after a life in the checkout: `/undo` and `/redo`, each in a new start of the CLI.
import { startMockServer } from "../dist/lib/testing.js";
import { SHARED_FILES } from "./colleague.mjs";
import { checkoutOf, differing } from "./observe.mjs";
import { leaksIn, leaksInFiles } from "./secrets.mjs";
import { runBare } from "./ways.mjs";

/** Takes the life's steps in turn, and yields what is wrong. It adds each start of the CLI to `life.undos`. */
export async function* undoAndRedo(life, run) {
  const { world, note } = run;
  const session = life.exit.json?.session_id;
  // Until the model has been asked, there may be no session to go on with.
  if (life.afterwards.length === 0 || life.requests.length === 0) return;
  const before = checkoutOf(world);
  const server = await startMockServer(() => "This was no prompt.");
  try {
    for (const step of life.afterwards) {
      if (step === "save") {
        world.colleague.save({ files: SHARED_FILES, lines: 1, newFile: "new.txt" });
        continue;
      }
      const exit = await runBare(run, server, [step, ...(session ? ["--resume", session] : ["--continue"])]);
      life.undos.push(exit);
      note(`command, ${step}`);
      if (exit.code !== 0) yield `${step} ended with ${exit.signal ?? exit.code}: ${exit.stderr}${exit.stdout}`;
      if (server.requests.length > 0) yield `${step} was sent to the model.`;
      for (const loss of world.colleague.losses({ modelMayEdit: true })) yield `After ${step}, ${loss}`;
      yield* leaksIn(`the output of ${step}`, exit.stdout + exit.stderr, world.secrets);
      if (step === "/undo" && !life.struck) yield* notesLeft(life, world);
    }
  } finally {
    await server.close();
  }
  yield* leaksInFiles(world);

  if (life.afterwards.at(-1) === "/undo") run.undoneUpTo = life.number;
  if (life.afterwards.join() !== "/undo,/redo") return;
  for (const name of differing(before, checkoutOf(world))) yield `After /undo and /redo, ${name} is not as it was.`;
}

/** An `/undo` that did nothing would lose no one's bytes. */
function* notesLeft({ results }, world) {
  const checkout = checkoutOf(world);
  for (const { name, input } of results) {
    if (name === "Write" && checkout.has(input.file_path))
      yield `/undo left ${input.file_path}, which the turn created.`;
  }
}
