// Reads what one of Rust's test programs printed.

const START = /^running \d+ tests?$/;
const END = /^test result: /;
/** What a test prints past the capture can come before the name, or between the name and the result. */
const TEST = /test (\S+(?: - .*?)?) \.\.\. (ok$|FAILED|ignored)?/;
const DETAILS = /^---- (.+) stdout ----$/;
const KIND = / - (should panic|compile fail|compile)$/;

/** `crash` is the end of the output of a program that failed without naming a test. */
export function readTestOutput(lines) {
  const results = new Map();
  const details = new Map();
  // A test may start a test program of its own, whose output is then inside this one's.
  let depth = 0;
  let isSummary = false;
  let current;
  for (const line of lines) {
    if (START.test(line) || (depth > 0 && /\.\.\. running \d+ tests?$/.test(line))) depth++;
    else if (END.test(line) && depth > 0 && --depth === 0) {
      for (const [name, outcome] of results) results.set(name, outcome ?? "passed");
      isSummary = false;
    } else if (depth !== 1) continue;
    else if (line === "failures:" || line === "successes:") {
      isSummary = line;
      current = undefined;
    } else if (!isSummary) {
      const [, name, word] = TEST.exec(line) ?? [];
      if (name) results.set(name.replace(KIND, ""), { ok: "passed", FAILED: "failed", ignored: "skipped" }[word]);
    } else if (DETAILS.test(line)) {
      current = [];
      details.set(DETAILS.exec(line)[1].replace(KIND, ""), current);
    } else if (current) current.push(line);
    else if (isSummary === "failures:" && line.startsWith("    ")) results.set(line.trim().replace(KIND, ""), "failed");
  }
  const tests = [...results]
    .filter(([, outcome]) => outcome)
    .map(([name, outcome]) => {
      const message = outcome === "failed" ? assertionIn(details.get(name) ?? linesOfThread(lines, name)) : undefined;
      return { name, outcome, message };
    });
  const hasFailed = lines.some((line) => /^error: (doc)?test failed, to rerun/.test(line));
  const isExplained = depth === 0 && tests.some(({ outcome }) => outcome === "failed");
  return { tests, crash: hasFailed && !isExplained ? lines.slice(-15).join("\n").trim() : undefined };
}

/** With --nocapture, a panic is printed as it happens. */
function linesOfThread(lines, name) {
  const at = lines.findIndex((line) => line.includes(`thread '${name}'`));
  return at < 0 ? [] : lines.slice(at, at + 4);
}

function assertionIn(lines) {
  const text = lines.join("\n");
  const fromPanic = text.slice(Math.max(0, text.search(/panicked at /)));
  return fromPanic.split(/^(?:stack backtrace:|note: run with `RUST_BACKTRACE)/m)[0].trim();
}
