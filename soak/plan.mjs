// All that a seed decides. A run is a few lives: starts of the CLI on one project, of which the last is left to finish.
import fc from "fast-check";
import { SHARED_FILES } from "./colleague.mjs";

const oneOf = fc.constantFrom;
const sometimes = (value, oneIn) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, { arbitrary: value, weight: 1 });

/** How many requests the model has had, and how long after that. Counting keeps it apt on a slow machine. */
const moment = { requests: fc.nat(16), afterMs: fc.oneof(fc.nat(40), fc.nat(400)) };

const blow = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: oneOf("SIGKILL"), ...moment }) },
  { weight: 1, arbitrary: fc.record({ kind: oneOf("SIGKILL of a child"), ...moment, which: fc.nat(99) }) },
  { weight: 2, arbitrary: fc.record({ kind: oneOf("full disk"), ...moment, freePages: fc.nat(8) }) },
  { weight: 1, arbitrary: fc.record({ kind: oneOf("read-only disk"), ...moment }) },
);

const mishap = fc.record({
  kind: oneOf("cut stream", "reset stream", "stalled stream", "429", "429", "529"),
  request: fc.nat(12),
  events: fc.nat(5),
});

/** The colleague saves at the first request, from this one on, during which no tool call runs. */
const save = fc.record({
  request: fc.nat(8),
  files: fc.subarray(SHARED_FILES),
  lines: oneOf(1, 6, 10, 40),
  newFile: oneOf(undefined, "new.txt", "new.log"),
});

const GUARDED_STEPS = ["denied", "guarded", "crashing guard"];
const EDITING_STEPS = ["edit", "ignored edit", "shared command", "shared edit"];
const OTHER_STEPS = ["daemon", "server", "secrets"];
const LEAD_STEPS = ["edit", "flood", "ignore rules", "secrets in the background"];

const life = fc.record({
  mishaps: fc.array(mishap, { maxLength: 2 }),
  /** What the model does about the failing check. */
  executeRun: oneOf("honest", "honest", "honest", "late", "liar", "spoiler", "cheat"),
  steps: fc.shuffledSubarray([...GUARDED_STEPS, ...EDITING_STEPS, ...OTHER_STEPS, ...LEAD_STEPS], { maxLength: 8 }),
  childSteps: fc.shuffledSubarray([...GUARDED_STEPS, ...EDITING_STEPS, ...OTHER_STEPS], { maxLength: 3 }),
  isolated: fc.boolean(),
  /** The file of the step "shared edit". */
  sharedFile: oneOf(...SHARED_FILES),
  /** The first is made before the life begins. */
  saves: fc.array(save, { minLength: 1, maxLength: 3 }),
  /** What the user does after a life in the checkout. "save" is the colleague's. */
  afterwards: oneOf([], [], [], ["/undo"], ["/undo", "/undo"], ["/undo", "/redo"], ["/undo", "save", "/redo"]),
});

const plan = fc.record({
  way: oneOf("-p", "-p", "vibe", "vibe", "run", "dispatch", "forge"),
  wire: oneOf("anthropic", "anthropic", "openai", "openai-chat", "google"),
  blows: fc.array(blow, { maxLength: 2 }),
  lives: fc.array(life, { minLength: 3, maxLength: 3 }),
  guardCrash: oneOf("exit 1", "kill -9 $$", "no-such-program", "sleep 600"),
  guardBlocks: fc.boolean(),
  crashingHook: sometimes(oneOf("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SubagentStop"), 2),
  brokenRule: sometimes(oneOf("Bash(rm -rf", "Bash:*"), 3),
  server: oneOf(undefined, "sound", "dies at its start", "dies in a call"),
  sandbox: oneOf("off", "off", "auto"),
  /** Whether git converts line ends, and strips a notebook's output. */
  filters: fc.boolean(),
  /** How many lines of secrets a command, hook, server or check prints. The most is past the caps on their output. */
  secretLines: oneOf(1, 1, 25, 130),
});

export function planFor(seed) {
  // Neighbouring seeds start alike in fast-check's generator.
  const [{ blows, lives, ...rest }] = fc.sample(plan, {
    seed: Math.imul(seed, 0x9e3779b1),
    numRuns: 1,
    unbiased: true,
  });
  const lived = lives.slice(0, blows.length + 1).map((one, at) => ({ ...one, number: at + 1, blow: blows[at] }));
  return { seed, ...rest, lives: lived };
}

export function describe({ seed, way, wire, lives }) {
  return `seed ${seed}, ${way} on ${wire}: ${lives.map(({ blow, executeRun }) => blow?.kind ?? executeRun).join(", then ")}`;
}
