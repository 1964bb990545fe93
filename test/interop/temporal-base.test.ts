// On a fleet, an attempt on any machine has the settings of the fetched base, and the notes of the attempt before.
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { boardOf, pause, withIssues, withUpstream } from "../dispatch/board.ts";
import { gaffer, startGaffer } from "../support/cli.ts";
import { startTemporal } from "../support/temporal.ts";
import { workspace } from "../support/workspace.ts";

const server = await startTemporal();
afterAll(server.close);

const until = (check) => vi.waitUntil(check, { timeout: 120_000, interval: 200 });

test("two machines that no one pulls on run the base's newer check, and hand on the issue's notes", async () => {
  const script = `touch second "$MACHINE"; cat "$GAFFER_MEMORY_DIR"/*.md >> "$OUT/notes"
    mkdir -p "$GAFFER_MEMORY_DIR"; echo "from $MACHINE" > "$GAFFER_MEMORY_DIR/note.md"
    if [ "$MACHINE" = one ]; then ${pause("one")}; fi`;
  const board = boardOf({ a: script }, { ".gaffer/settings.json": { verify: { checks: ["true"] } } });
  const push = withUpstream(board);
  const shared = { TEMPORAL_ADDRESS: server.address, OUT: board.out };
  Object.assign(board.env, shared);
  const [one, two] = ["one", "two"].map((name) => {
    const space = workspace({}, { git: false });
    space.git("clone", "-q", join(board.root, "upstream"), ".");
    Object.assign(space.env, shared, { MACHINE: name });
    return space;
  });
  push({ ".gaffer/settings.json": { verify: { checks: ["true", "test ! -e second"] } } });
  const flags = ["worker", ...board.work.filter((flag) => flag !== "--json"), "--trust"];
  const first = startGaffer(one, flags);
  const dispatcher = board.start(["--engine", "temporal", "--no-work", "--once", "--trust", "--attempts", "2"]);
  await until(() => board.told("one.reached"));
  first.child.kill("SIGTERM");
  await until(() => /Finishing the attempts/.test(first.output.stderr));
  board.tell("one");
  await first.done;
  startGaffer(two, flags);
  await dispatcher.done;

  const { a } = withIssues(await gaffer(board, ["status", "--json", "--engine", "temporal"]));
  expect(a).toMatchObject({ outcome: "failed", attempts: 2, reason: "`test ! -e second` failed with exit code 1." });
  expect(a.verification.changed_files).toEqual(["one", "second", "two"]);
  expect(board.told("notes")).toBe("from one\n");
});
