// Director mode and teammates, through the built CLI in tmux.
import { expect, test } from "vitest";
import { storedSessions } from "../../src/platform/state/sessions.ts";
import { logAt, notesOf } from "../subagents/support.ts";
import { gaffer } from "../support/cli.ts";
import { eventually, isRunning } from "../support/processes.ts";
import { call, seen } from "../support/session.ts";
import { talk } from "../support/terminal.ts";
import { workspace } from "../support/workspace.ts";

const spawn = (label, tier) => ({ name: "vibe_spawn", input: { label, tier, brief: `Brief for the ${label}.` } });

/** Answers by who asks: the director, or one of its two workers. */
function crew(request) {
  const isFirst = !request.messages.some(({ role }) => role === "assistant");
  if (request.system.includes("# Director mode")) {
    return isFirst ? { calls: [spawn("writer", "fast"), spawn("sleeper", "good")] } : "Noted.";
  }
  if (seen(request).includes("Brief for the sleeper")) return call("Bash", { command: "sh nap.sh" });
  return isFirst ? call("Write", { file_path: "a.txt", content: "made\n" }) : "I wrote it.";
}

test("in a /vibe run the panel shows each worker, and one can be approved, opened and killed", async () => {
  const space = workspace({ "nap.sh": "echo $$ > ../pid; exec sleep 600\n" });
  const args = ["--check", "test -e a.txt", "--allowedTools", "Bash(sh nap.sh)"];
  const term = await talk(space, crew, { args, columns: 100, rows: 30 });
  term.send("/vibe Make a file");
  expect(await term.until(/Let .*(writer|w1).* write this file\?/)).toContain("· director ·");
  term.press("Enter");
  await term.until(/w1 +writer +fast +done +\d+s +\$0\.\d+ +I wrote it\./);
  await term.until(/w2 +sleeper +good +running +\d+s +\$0\.\d+ +Bash sh nap\.sh/);
  await term.until(/◂ w1 writer +done.*\n.*claim +I wrote it\.\n.*files +a\.txt \+1 -0/);

  const choose = async (worker, action) => {
    term.send("/workers");
    await term.until("Type to search");
    term.send(worker);
    await term.until("Open its transcript");
    term.press(action);
  };
  await choose("writer", "1");
  await term.until(/Brief for the writer[\s\S]*Write a\.txt[\s\S]*I wrote it\.[\s\S]*Esc to close/);
  term.press("q");
  const pid = await eventually(() => Number(space.read("../pid")));
  await choose("sleeper", "2");
  await term.until(/w2 +sleeper +good +killed/);
  await eventually(() => !isRunning(pid));
  await term.until("· ✓ verified");
  expect(term.server.rejected).toEqual([]);
});

test.each(["/vibe off", "/clear", "/resume"])("%s stops a worker at once, and the log says so", async (command) => {
  const space = workspace({ "nap.sh": "echo $$ > ../pid; exec sleep 600\n" });
  const script = (request) => (seen(request).includes("Earlier") ? "Hello." : crew(request));
  const term = await talk(space, script, { args: ["--dangerously-skip-permissions"], columns: 100, rows: 30 });
  const earlier = await gaffer(space, ["-p", "Earlier", "--output-format", "json"], { env: term.server.env });
  term.send("/vibe Make a file");
  await term.until(/w1 +writer +fast +done/);
  const pid = await eventually(() => Number(space.read("../pid")));
  term.send(command === "/resume" ? `/resume ${earlier.json().session_id}` : command);
  const notes = (topic) => [...storedSessions(space.env, space.cwd)].flatMap(({ path }) => notesOf(logAt(path), topic));
  await eventually(() => notes("director").some(({ on }) => !on));
  expect(isRunning(pid)).toBe(false);
  expect(notes("workers-stopped")).toMatchObject([{ count: 1 }]);
  await eventually(() => !term.screen().includes("· director ·"));
});

test("a teammate has a row in the panel, and its mail and what was measured of its turn are shown", async () => {
  const space = workspace();
  const lead = [call("Agent", { name: "검토자", description: "Review it", prompt: "Brief for the reviewer." })];
  const teammate = [
    call("SendMessage", { to: "lead", message: "시작합니다." }),
    call("Bash", { command: "until [ -e ../go ]; do sleep 0.1; done; echo a > a.txt; exit 3" }),
  ];
  const script = ({ messages }) =>
    JSON.stringify(messages[0]).includes("Brief for")
      ? (teammate.shift() ?? "All went well.")
      : (lead.shift() ?? "Noted.");
  const term = await talk(space, script, { args: ["--dangerously-skip-permissions"], columns: 100, rows: 40 });
  term.send("Have it reviewed");
  const screen = await term.until(/검토자 +Review it +teammate +running +\d+s +\$0\.\d+ +Bash until/);
  expect(screen).toContain("· 검토자 → lead: 시작합니다.");
  space.write({ "../go": "" });
  const end = await term.settled(/검토자 +Review it +teammate +done/);
  expect(end).toMatch(/claim +All went well\.\n.*files +a\.txt \+1 -0\n.*ran +until .*exit code 3/);
  expect(end).not.toContain("idle_notification");
});
