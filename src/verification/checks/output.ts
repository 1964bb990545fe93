// Reading what a failed check printed.
import { stripVTControlCharacters } from "node:util";
import { clip, oneLine, tail } from "../../core/util/text.ts";

const MAX_CHARS = 6000;
const MAX_LINE_CHARS = 400;
const LINES_AFTER_FAILURE = 12;
const FAILURE_LINE = /\b(fail(ed|ure|ing|s)?|not ok|panicked|traceback|expected)\b|error\b|[✖✗✕×●]|^E {2,}/i;
const NOISE = [
  // Tests that passed, as TAP, Jest, Vitest, Mocha, pytest, cargo and go list them.
  /^\s*(ok \d+\b|[✓✔√] |PASS |--- PASS: |=== (RUN|PAUSE|CONT) |ok {2,}\S+\t)/,
  /^\S+::\S.* PASSED\b|^test .* \.\.\. ok$|^\S+\.py [.s]+ *(\[ *\d+%\])?$/,
  // Stack frames in the runtime and in the runner.
  /^\s*(at (.*\()?|(async |new )?\S+( \[as \w+\])? \(|async )?node:[\w/]+:\d+:\d+\)?$/,
  /^\s*at .*\/node_modules\/.*:\d+:\d+\)?$|\((<anonymous>|index \d+)\)$/,
  // Banners and book-keeping.
  /^\s*(TAP version \d+|1\.\.\d+|# Subtest: .*|(# )?duration_ms:? [\d.]+|failureType: .*)$|^# (suites \d+|\w+ 0)$/,
  /^> \S+ (pre|post)?test\S*$|^npm (ERR!|error) (A complete log|Lifecycle script|(path|workspace|location|command) )/,
  /^npm notice\b|^=+ test session starts =+$|^(platform \w+ -- Python|rootdir:|cachedir:|plugins:|configfile:) /,
  /^\s+(Compiling|Downloading|Downloaded|Finished) \S/,
];
const PASSED_TAP_DETAILS = /^( *)ok \d+.*\n\1 {2}---\n(?:\1 {2}.*\n){0,8}?\1 {2}\.\.\.$/gm;
const PASSED_TAP_GROUP = /^# .*\n(?:ok \d+.*\n)+(?=# |\n)/gm;

/** Without passing tests and the runner's own noise. If that is still long: the lines around each failure, and the closing summary. */
export function usefulPart(output: string): string {
  const whole = stripVTControlCharacters(output).replace(/\r\n?/g, "\n");
  const lines = whole
    .replace(PASSED_TAP_DETAILS, "\0")
    .replace(PASSED_TAP_GROUP, "")
    .split("\n")
    .map((line) => (line.length > MAX_LINE_CHARS ? oneLine(line, MAX_LINE_CHARS) : line.trimEnd()))
    .filter((line) => line !== "\0" && !NOISE.some((noise) => noise.test(line)));
  const text = lines
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
  // A run that died among passing tests has only those to show.
  if (!text) return tail(whole.trim(), MAX_LINE_CHARS);
  return text.length <= MAX_CHARS ? text : aroundFailures(text);
}

function aroundFailures(text: string): string {
  const end = tail(text, MAX_CHARS / 3).replace(/^.*\n/, "");
  const lines = text.slice(0, -end.length).split("\n");
  const wanted = new Set<number>();
  for (const [at, line] of lines.entries()) {
    if (!FAILURE_LINE.test(line)) continue;
    const last = Math.min(lines.length, at + LINES_AFTER_FAILURE);
    for (let near = Math.max(0, at - 1); near < last; near++) wanted.add(near);
  }
  if (wanted.size === 0) return clip(text, MAX_CHARS);
  const shown = [...wanted].map((at) => (wanted.has(at - 1) || at === 0 ? "" : "[…]\n") + lines[at]);
  return `${clip(shown.join("\n"), MAX_CHARS - end.length)}\n[…]\n${end}`;
}

const TOO_FEW_TESTS =
  /coverage.*(threshold|not reached|less than fail-under)|\bno tests? (ran|found|files found)|\b\d+ deselected in /i;
const FAILED_TESTS =
  /\b[1-9]\d* (tests? )?(failed|failing|failures?|errors?)\b|\bfail [1-9]|AssertionError|\w(Error|Exception):|\bError \[|Cannot find|\berror TS\d|^\s*(not ok |--- FAIL|FAILED |FAIL +\S+\.\w|[●✖✘] )/m;

/** Whether a check failed for want of tests, on a coverage threshold or with none to run, and no test failed. */
export const onlyLacksTests = (output: string): boolean => TOO_FEW_TESTS.test(output) && !FAILED_TESTS.test(output);
