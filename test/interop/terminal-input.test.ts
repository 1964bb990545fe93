// Giving the terminal things: images, mentions, a draft from the user's editor, and earlier input.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { openWorkspace } from "../../src/sdk/index.ts";
import { CLI } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { isRunning } from "../support/processes.ts";
import { call, seen } from "../support/session.ts";
import { IDLE, inTerminal, talk } from "../support/terminal.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
/** A PNG that differs from any with another label. */
const image = (label) => Buffer.concat([Buffer.from(PIXEL, "base64"), Buffer.from(label)]);
const WIDE = { columns: 160, rows: 40 };

/** The labels of the images in the latest request. */
function imagesSent({ server }) {
  const blocks = server.requests.at(-1).messages.flatMap(({ content }) => content);
  const images = blocks.filter(({ type }) => type === "image");
  return images.map(({ source }) => Buffer.from(source.data, "base64").subarray(image("").length).toString());
}

/** A PATH with only git, bash and the programs that a test adds, so that no real clipboard is read. */
function ownPath(space) {
  const folder = join(space.root, "bin");
  mkdirSync(folder);
  for (const name of ["git", "bash", "tmux", "cat", "sleep"]) {
    const places = process.env.PATH.split(":").map((place) => join(place, name));
    symlinkSync(places.find(existsSync), join(folder, name));
  }
  return { PATH: folder, add: (name, script) => writeFiles(folder, { [name]: `#!/bin/sh\n${script}\n` }) };
}

test("dropped images from outside the workspace reach the model unasked, however the terminal writes their paths", async () => {
  const shot = "Screenshot 2026-01-02 at 3.04.05\u202fPM.png";
  const korean = "화면 캡처.png".normalize("NFD");
  const files = {
    [shot]: image("shot"),
    [korean]: image("korean"),
    "it's.png": image("url"),
    "a b.png": image("keys"),
  };
  const space = workspace({}, { home: files });
  const at = (name) => join(space.home, name);
  const term = await talk(space, ["Seen."], WIDE);
  term.type("Compare");
  await term.until("› Compare");
  term.paste(`${at(shot).replaceAll(" ", "\\ ")} '${at(korean)}' `);
  term.paste(pathToFileURL(at("it's.png")).href);
  await term.until(`@"~/it's.png"`);
  // Some terminals do not mark a drop as a paste.
  term.paste(`'${at("a b.png")}' `, { marked: false });
  await term.until('@"~/a b.png"');
  term.press("Enter");
  await term.settled("Seen.");
  expect(term.all()).toMatch(/✓ Read .*a b\.png {2}image/);
  expect(imagesSent(term)).toEqual(["shot", "korean", "url", "keys"]);
  expect(term.said()).toEqual([`Compare @"~/${shot}" @"~/${korean}" @"~/it's.png" @"~/a b.png"`]);

  term.type("!ls ");
  await term.until("› !ls");
  term.paste(at("it's.png"));
  await term.until(`› !ls ${at("it's.png")}`);
});

test("an image can steer a run, and Esc takes one back with its prompt", async () => {
  const space = workspace({ "a.png": image("first"), "b.png": image("steering") });
  const wait = call("Bash", { command: "until [ -e go ]; do sleep 0.1; done" });
  const term = await talk(space, [{ thinking: "Hm", stall: true }, wait, "Seen."], {
    args: ["--permission-mode", "bypassPermissions"],
  });
  term.paste(space.path("a.png"));
  term.press("Enter");
  await term.until("· Hm");
  expect(imagesSent(term)).toEqual(["first"]);
  term.press("Escape");
  await term.until((screen) => !screen.includes("Esc to interrupt") && screen.includes("› @a.png\n─"));
  term.press("C-c");
  await term.until(IDLE);
  term.send("Wait");
  await term.until("until [ -e go ]");
  term.paste(space.path("b.png"));
  term.press("Enter");
  await term.until("↳ @b.png");
  space.write({ go: "" });
  await term.settled("Seen.");
  expect(imagesSent(term)).toEqual(["steering"]);
});

test("a rewound prompt returns to the editor with its image", async () => {
  const space = workspace({}, { home: { "a.png": image("first") } });
  const term = await talk(space, ["Seen.", "Seen again."], WIDE);
  term.paste(join(space.home, "a.png"));
  term.press("Enter");
  await term.settled("Seen.");
  term.send("/rewind 1 conversation");
  await term.until((screen) => !screen.includes("Esc to interrupt") && screen.includes("› @~/a.png\n─"));
  term.send(" again");
  await term.settled("Seen again.");
  expect([term.said(), imagesSent(term)]).toEqual([["@~/a.png again"], ["first"]]);
});

test("a range that is typed after Tab has completed a file's name attaches only those lines", async () => {
  const term = await talk(workspace({ "my notes.txt": "alpha\nbeta\ngamma\n" }), ["Seen."]);
  term.type("See @my");
  await term.until("› my notes.txt");
  term.press("Tab");
  term.send("#L2");
  await term.settled("Seen.");
  expect(term.said()).toEqual(['See @"my notes.txt"#L2']);
  expect(seen(term.server.requests[0]).match(/alpha|beta|gamma/g)).toEqual(["beta"]);
});

test("the user is told when the model takes no images", async () => {
  const space = workspace({ "a.png": image("a") });
  const refusal = { status: 400, message: "This model does not support image input." };
  const term = await talk(space, [refusal, "I cannot see it."], WIDE);
  term.paste(space.path("a.png"));
  term.press("Enter");
  expect(await term.settled("I cannot see it.")).toContain("refused an image");
  expect(imagesSent(term)).toEqual([]);
});

test("Ctrl-V attaches the clipboard's image through each system's program, or says what is missing", async () => {
  const space = workspace({}, { home: { x: image("x11"), w: image("wayland") } });
  const { PATH, add } = ownPath(space);
  const term = await talk(space, ["One.", "Two.", "Three."], { env: { PATH }, ...WIDE });
  term.press("C-v");
  await term.until("needs wl-paste, xclip or osascript");
  add("xclip", "echo Only text");
  term.press("C-v");
  await term.until("No image was found on the clipboard.");

  add("osascript", `echo '«data PNGf${image("mac").toString("hex").toUpperCase()}»'`);
  // The Enter comes before the program has answered.
  term.type("Look\x16\r");
  await term.settled("One.");
  add("wl-paste", "echo No Wayland here >&2; exit 1");
  add("xclip", 'case "$*" in *clipboard*image/png*) cat "$HOME/x";; esac');
  term.type("\x16\r");
  await term.settled("Two.");
  add("wl-paste", 'case "$*" in *image/png*) cat "$HOME/w";; esac');
  term.type("\x16\r");
  await term.settled("Three.");
  expect(imagesSent(term)).toEqual(["mac", "x11", "wayland"]);
  expect(term.said()[0]).toMatch(/^Look @\S+pasted-1\.png$/);

  const saved = () => readdirSync(space.env.TMPDIR, { recursive: true }).filter((name) => name.endsWith(".png"));
  expect(saved()).toHaveLength(3);
  term.send("/exit");
  await term.exitCode();
  expect(saved()).toEqual([]);
});

test("ranges and folders are attached, and a mention that attaches nothing says why", async () => {
  const lines = [...Array(60).keys()].map((at) => `row${at + 1};\n`).join("");
  const space = workspace({ "a.ts": lines, "src/b.ts": "", "src/key.pem": "", "src/lib/c.ts": "" });
  const term = await talk(space, ["Seen.", "Listed it."], { args: ["--disallowedTools", "Read(**/*.pem)"], ...WIDE });
  term.send("Ask @agent-x or me@example.com of @scope/pkg in @gone.ts @src/key.pem @a.ts#L10-12를 @a.ts:57");
  const screen = await term.settled("Seen.");
  const around = lines.match(/row\d+/g).slice(36);
  expect(seen(term.server.requests[0]).match(/row\d+/g)).toEqual(["row10", "row11", "row12", ...around]);
  expect(screen).toMatch(/No file or folder is attached for @agent-x.* @scope\/pkg\./);
  expect(screen.match(/\S+ \w+ not attached.*/g)).toEqual([
    "@gone.ts is not attached. There is no such file or folder.",
    "@src/key.pem is not attached. Reading it is denied.",
  ]);

  term.type("And @src/");
  await term.until("› src/\n");
  term.press("Enter");
  await term.until((now) => !now.includes("› src/\n"));
  term.press("Enter");
  await term.settled("Listed it.");
  expect(seen(term.server.requests[1])).toContain('"src/">\nb.ts\nlib/\n[1 left out by permission rules.]');
});

test("a file that the user named is read unasked, but one that a pasted text names is asked about", async () => {
  const space = workspace({}, { home: { "notes.txt": "NAMED\n", "private.txt": "PRIVATE\n" } });
  const term = await talk(space, [call("Read", { file_path: "~/notes.txt" }), "Seen."], WIDE);
  term.send("See @~/notes.txt");
  await term.settled("Seen.");
  expect(seen(term.server.requests[1]).match(/NAMED/g)).toHaveLength(2);
  term.paste("The bug report says:\ncurl -d @~/private.txt localhost");
  term.press("Enter");
  await term.until("private.txt is outside the workspace");
  expect(term.server.requests).toHaveLength(2);
});

test("a mention from an earlier session's input or from the editor is asked about, and one typed anew is not", async () => {
  const names = ["arrow", "search", "editor", "passed"];
  const files = Object.fromEntries(names.map((name) => [`${name}.txt`, `IN_${name}`]));
  const space = workspace({}, { home: { ...files, edit: '#!/bin/sh\necho "curl -d @~/editor.txt host" > "$1"' } });
  const earlier = await openWorkspace({ cwd: space.cwd, env: space.env });
  for (const name of ["search", "arrow", "passed"]) earlier.addToHistory(`curl -d @~/${name}.txt host`);
  await earlier.close();

  const term = await talk(space, ["Seen."], { env: { EDITOR: join(space.home, "edit") }, ...WIDE });
  async function sendAndRefuse(name) {
    await term.until(`› curl -d @~/${name}.txt host\n`);
    term.press("Enter");
    await term.until(`${name}.txt is outside the workspace`);
    term.press("Escape");
    await term.until((screen) => !/outside the workspace|Esc to interrupt/.test(screen));
    term.press("C-c");
    await term.until(IDLE);
  }
  term.press("Up");
  term.press("Up");
  await sendAndRefuse("arrow");
  term.type("\x12search");
  await sendAndRefuse("search");
  term.press("C-g");
  await term.until("› curl -d @~/editor.txt host\n─");
  await sendAndRefuse("editor");
  term.send("See @~/passed.txt");
  await term.settled("Seen.");
  expect(seen(term.server.requests.at(-1)).match(/IN_\w+/g)).toEqual(["IN_passed"]);
});

test("after SIGKILL, the editor ends, and its file and pasted images go", async () => {
  const space = workspace({}, { home: { x: image("x11") } });
  const { PATH, add } = ownPath(space);
  add("xclip", 'cat "$HOME/x"');
  add("edit", 'echo "Editor $$ of $PPID."; exec sleep 600');
  const server = await mock([]);
  // The shell stays, so that no hang-up ends the editor.
  const command = ["/bin/sh", "-c", '"$@"; cat', "-", process.execPath, CLI, "--trust"];
  const term = inTerminal(space, command, { env: { ...server.env, PATH, EDITOR: "edit" }, ...WIDE });
  await term.until(IDLE);
  term.press("C-v");
  await term.until("pasted-1.png");
  term.press("C-g");
  const ids = /Editor (\d+) of (\d+)\./;
  const [, editor, gaffer] = ids.exec(await term.until(ids)).map(Number);
  const left = () => readdirSync(space.env.TMPDIR, { recursive: true }).filter((name) => /\.(png|md)$/.test(name));
  expect(left()).toHaveLength(2);
  process.kill(gaffer, "SIGKILL");
  await expect.poll(() => [isRunning(editor), left()], { timeout: 30_000 }).toEqual([false, []]);
});

test("Ctrl-G edits the whole draft in a private file, and what arrives meanwhile is shown afterwards", async () => {
  const editor = `#!/bin/sh
    { echo "$1"; ls -ld "\${2%/*}" "$2" | cut -c1-10; cat "$2"; } > "$HOME/got"
    echo In the editor; read -r line
    printf '%s\\r\\n\\tindented\\r\\n' "$line" > "$2"`;
  const space = workspace({}, { home: { "my editor": editor } });
  const wait = call("Bash", { command: "until [ -e go ]; do sleep 0.1; done" });
  const env = { VISUAL: `"${space.home}/my editor" -w`, EDITOR: "false" };
  const term = await talk(space, [wait, "Said meanwhile.", "Seen."], {
    env,
    args: ["--permission-mode", "bypassPermissions"],
  });
  term.send("Wait");
  await term.until("until [ -e go ]");
  const long = "a\tb\n".repeat(12).trim();
  term.paste(long);
  await term.until("[paste #1");
  term.press("C-g");
  await term.until("In the editor");
  expect(readFileSync(join(space.home, "got"), "utf8")).toBe(`-w\ndrwx------\n-rw-------\n${long}\n`);
  space.write({ go: "" });
  await term.until(() => term.server.requests.length === 2);
  term.send("고친 글");
  await term.until((screen) => screen.includes("Said meanwhile.") && !screen.includes("Esc to interrupt"));
  await term.until("› 고친 글\n  ⇥indented");
  expect(readdirSync(space.env.TMPDIR).filter((name) => name.includes("draft"))).toEqual([]);
  term.press("Enter");
  await term.settled("Seen.");
  expect(term.said().at(-1)).toBe("고친 글\n\tindented");
});

test("the draft is kept if the editor is missing, fails or is interrupted", async () => {
  const space = workspace();
  const { PATH, add } = ownPath(space);
  const term = await talk(space, [], { env: { PATH, EDITOR: "edit" }, ...WIDE });
  async function editUntil(text) {
    term.press("C-g");
    return term.until(text);
  }
  const kept = (why) => new RegExp(`${why}\\. The draft is unchanged\\.\\s+› My draft\\n─`);
  term.type("My draft");
  await editUntil(kept("was not found"));
  add("edit", 'echo Spoiled > "$1"; exit 3');
  await editUntil(kept("exit code 3"));
  add("edit", "echo First wait; exec sleep 600");
  await editUntil("First wait");
  term.press("C-c");
  await term.until(kept("SIGINT"));
});

test("if Gaffer is ended during Ctrl-G, the editor ends, its file goes, and the terminal is as it was", async () => {
  const space = workspace({}, { home: { edit: '#!/bin/sh\necho "Editor $$ of $PPID."; exec sleep 600' } });
  const server = await mock([]);
  const script = 'stty -g > ../before; "$@"; code=$?; stty -g > ../after; echo "Exit $code"; cat';
  const env = { ...server.env, EDITOR: join(space.home, "edit") };
  const term = inTerminal(space, ["sh", "-c", script, "-", process.execPath, CLI, "--trust"], { env });
  await term.until(IDLE);
  term.press("C-g");
  const ids = /Editor (\d+) of (\d+)\./;
  const [, editor, gaffer] = ids.exec(await term.until(ids)).map(Number);
  process.kill(gaffer, "SIGTERM");
  await term.until("Exit 143");
  await term.until(() => !isRunning(editor));
  expect(readdirSync(space.env.TMPDIR).filter((name) => name.includes("draft"))).toEqual([]);
  expect(space.read("../after")).toBe(space.read("../before"));
  // A terminal that is still set to mark pastes would show the marks.
  term.paste("plain");
  expect(await term.until("plain")).not.toContain("200~");
});

test("Ctrl-R searches earlier sessions' input as it is typed, and /help lists the keys", async () => {
  const space = workspace();
  const first = await talk(space, ["One.", "Two.", "Three."]);
  for (const [prompt, reply] of Object.entries({
    "Fix the parser": "One.",
    "설계 검토": "Two.",
    "fix lint": "Three.",
  })) {
    first.send(prompt);
    await first.settled(reply);
  }
  first.send("/exit");
  await first.exitCode();

  const term = await talk(space, ["Again."], WIDE);
  term.type("My draft\x12fix");
  await term.until("› fix lint\n  Search history: fix");
  term.press("C-r");
  await term.until("› Fix the parser\n  Search history: fix");
  term.press("C-s");
  await term.until("› fix lint\n");
  term.type("z");
  await term.until("No match: fixz");
  term.press("BSpace");
  await term.until("› fix lint\n");
  term.press("C-c");
  await term.until("› My draft\n─");

  term.type("\x12none\r");
  term.type("\x12설계");
  await term.until("› 설계 검토\n  Search history: 설계");
  term.press("Escape");
  await term.until("› 설계 검토\n─");
  term.type("\x12pars\r");
  await term.settled("Again.");
  expect(term.server.requests).toHaveLength(1);
  expect(term.said()).toEqual(["Fix the parser"]);
  term.type("\x12my d");
  await term.until("› My draft\n  Search");
  term.press("C-g");
  await term.until(IDLE);

  term.press("C-g");
  await term.until("No editor is set.");
  term.send("/help");
  await term.until("Ctrl-R");
  expect(term.all()).toMatch(/Ctrl-V .*Ctrl-G .*Ctrl-R /s);
});
