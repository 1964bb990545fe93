// Flattens a script into the simple commands and redirects that it holds, at any depth.
import { resolve } from "node:path";
import {
  type AndOr,
  type Command,
  forEachChild,
  type Pipeline,
  parse,
  type Redirect,
  type Redirection,
  type SyntaxNode,
} from "unbash";
import type { Environment } from "../../process/spawn.ts";
import { hiddenBy, type Invocation, isInput } from "./hidden-programs.ts";
import { commandsInCode, HOLDS_COMMAND, isInterpreter, pathsInCode, scriptSource, scriptsIn } from "./nested-code.ts";
import type { Script, SimpleCommand } from "./script.ts";
import {
  hidesCodeInSubscript,
  holdsCode,
  remember,
  type Setting,
  setsAnyVariable,
  settingOf,
  settingsBy,
} from "./variables.ts";
import { joinParts, literal, textsOf, type Variables, type Word, wordsOf } from "./words.ts";
import { launchedBy, programOf, unwrap } from "./wrappers.ts";

interface Walk extends Pick<SimpleCommand, "folders" | "hasInput" | "printsArguments"> {
  script: Script;
  variables: Variables;
  /** The texts that echo, printf and cat have been seen to print. */
  printed: string[];
  /** How many more words may be listed. Nested launchers and `eval` can multiply them. */
  budget: { left: number };
  /** How many `sh -c` and the like lie around this point. */
  depth: number;
}

const MAX_DEPTH = 6;
const MAX_ADDED_WORDS = 1000;
const MAX_FOLDERS = 16;
const HARMLESS_ASSIGNMENT =
  /^(NODE_ENV|CI|NO_COLOR|FORCE_COLOR|TERM|TZ|LANG|LC_[A-Z]+|RUST_BACKTRACE|RUST_LOG|GOOS|GOARCH|CGO_ENABLED|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE)=[\w.,:=-]*$/;
const HARMLESS_DEVICE = /^\/dev\/(null|stdin|stdout|stderr)$/;
/** These define commands, set variables or evaluate text as code. */
const OPAQUE = new Set<SyntaxNode["type"]>([
  ...(["Function", "Coproc", "Select", "For", "ArithmeticFor", "ArithmeticCommand", "ArithmeticExpansion"] as const),
  ...(["TestCommand", "ParameterExpansion", "FileDescriptorVariable"] as const),
]);
/** Programs and options that take the names of files from the input. */
export const TAKES_NAMES = /^(xargs|parallel|read|mapfile|readarray|cpio|pax|-T|-@|--files0?-from(=.*)?)$/;

/** Never throws. `env` supplies `~`, and guesses at the values of variables. `root` is the top of the repository. */
export function parseScript(
  source: string,
  { cwd, env, root }: { cwd: string; env: Environment; root?: string },
): Script {
  const variables: Variables = { env: { ...env, PWD: cwd }, assigned: new Map(), anyMayChange: false, root };
  const first = readScript(source, cwd, variables);
  // In a loop or a function, a variable can be used before the line that sets it. A second pass knows all their values.
  return variables.assigned.size > 0 || variables.anyMayChange ? readScript(source, cwd, variables) : first;
}

function readScript(source: string, cwd: string, variables: Variables): Script {
  const script: Script = {
    commands: [],
    redirects: [],
    mentions: [],
    hiddenPrograms: [],
    widensGlobs: false,
    plain: true,
    complete: true,
  };
  const budget = { left: 2 * source.length + MAX_ADDED_WORDS };
  try {
    visit(parse(source), {
      script,
      variables,
      printed: [],
      budget,
      folders: [cwd],
      depth: 0,
      hasInput: false,
      printsArguments: false,
    });
  } catch {
    // Nested past the depth of the stack, or past the budget.
    script.complete = false;
  }
  return { ...script, plain: script.plain && script.complete && !source.includes("\0") };
}

function visit(node: SyntaxNode, walk: Walk): void {
  const { script, printed } = walk;
  const hiddenBefore = script.hiddenPrograms.length;
  const printedBefore = printed.length;
  visitNode(node, walk);
  if (node.type !== "Pipeline" && node.type !== "Command") return;
  // What `echo … | sh` prints is likely the code that runs.
  if (script.hiddenPrograms.slice(hiddenBefore).some(({ kind }) => kind === "input")) {
    for (const text of printed.splice(printedBefore)) addScript(literal(text), text, walk);
  }
}

function visitNode(node: SyntaxNode, walk: Walk): void {
  const { script, folders, hasInput, printsArguments } = walk;
  if (OPAQUE.has(node.type)) script.plain = false;
  if (node.type === "Script" && node.errors?.length) script.complete = false;
  if (node.type === "AndOr") return void visitChain(node, walk);
  if (node.type === "Pipeline") return void visitPipeline(node, walk);
  if (node.type === "Redirect") addRedirect(node, walk);
  if (node.type === "CommandExpansion") walk.printsArguments = true;
  if (node.type === "ProcessSubstitution" && node.operator === ">") walk.hasInput = true;
  if (node.type === "Redirected" && node.redirects.some(isInput)) walk.hasInput = true;
  if (node.type === "Command" || node.type === "Redirected") addNamesInInput(node, walk);
  addVariables(node, walk);
  forEachChild(node, (child) => visit(child, walk));
  walk.hasInput = hasInput;
  walk.printsArguments = printsArguments;
  if (node.type === "Command") addCommand(node, walk);
  if (node.type === "Subshell" || node.type === "CommandExpansion") walk.folders = folders;
  // A `cd` in a loop can lead anywhere.
  if (node.type === "While" && walk.folders !== folders) script.plain = false;
}

/** After `cd x &&` the folder is certain. Anywhere else the `cd` may have failed, or never have run. */
function visitChain({ commands, operators }: AndOr, walk: Walk): void {
  let possible = walk.folders;
  for (const [at, command] of commands.entries()) {
    const before = walk.folders;
    visit(command, walk);
    possible = union(possible, walk.folders, walk);
    const certain = command.type === "Command" && operators[at - 1] !== "||";
    const moved = certain && destinations(walk.script.commands.at(-1)?.words ?? [], before, walk);
    if (operators[at] !== "&&") walk.folders = possible;
    else if (moved) walk.folders = moved;
  }
}

function visitPipeline({ commands }: Pipeline, walk: Walk): void {
  const { hasInput, printsArguments } = walk;
  const lastTaker = commands.findLastIndex((command) => hasWord(command, TAKES_NAMES));
  const lastCounter = commands.findLastIndex((command) => command.type === "Command" && command.name?.text === "wc");
  for (const [at, command] of commands.entries()) {
    walk.hasInput = hasInput || at > 0;
    walk.printsArguments = at < lastTaker || (printsArguments && at >= lastCounter);
    visit(command, walk);
  }
  walk.hasInput = hasInput;
  walk.printsArguments = printsArguments;
}

function hasWord(node: SyntaxNode, pattern: RegExp): boolean {
  let found = node.type === "Word" && pattern.test(node.value);
  forEachChild(node, (child) => {
    found ||= hasWord(child, pattern);
  });
  return found;
}

/** The texts of here-documents and here-strings. */
function inputTexts(redirects: readonly Redirection[], { variables }: Walk): Word[] {
  return redirects.flatMap((redirect) => {
    if (redirect.type === "Redirect") return [];
    if (redirect.type === "HereString") return redirect.target ? wordsOf(redirect.target, variables) : [];
    const { body, delimiter } = redirect;
    if (body.parts) return joinParts(body.parts, variables, true);
    return literal(delimiter?.quoted ? body.text : body.text.replace(/\\([$`\\])/g, "$1"));
  });
}

/** As in `xargs cat <<< name` and `while read f; do …; done < <(find .)`. */
function addNamesInInput(node: Extract<SyntaxNode, { type: "Command" | "Redirected" }>, walk: Walk): void {
  if (!hasWord(node, TAKES_NAMES)) return;
  const names = inputTexts(node.redirects, walk).flatMap(({ text }) => text.split(/\s+/).map(literal));
  addMentions(names, walk);
  if (hasWord(node, /^<\(/)) walk.printsArguments = true;
}

function addMentions(words: Word[], { script, folders }: Walk): void {
  for (const word of words) if (word.text) script.mentions.push({ word, folders, access: "pass", ifPresent: true });
}

function addVariables(node: SyntaxNode, walk: Walk): void {
  const { variables, script } = walk;
  if (node.type === "Assignment") addSetting(settingOf(node, variables), walk);
  if (node.type === "For" || node.type === "Select") {
    const values = node.wordlist?.flatMap((word) => wordsOf(word, variables)) ?? [];
    addSetting({ name: node.name.value, values }, walk);
  }
  if (node.type === "ParameterExpansion") {
    const { operation } = node;
    if (operation?.type === "Default" && operation.operator.endsWith("=")) {
      addSetting({ name: node.parameter, values: wordsOf(operation.operand, variables) }, walk);
    }
    const expandsAsPrompt = operation?.type === "Transform" && operation.operand.text === "P";
    if (expandsAsPrompt) script.hiddenPrograms.push({ written: node.text, kind: "code" });
  }
  if (node.type === "TestUnary" || node.type === "TestBinary") {
    const operands = node.type === "TestUnary" ? [node.operand] : [node.left, node.right];
    const hiding = operands.flatMap((word) => wordsOf(word, variables)).find(hidesCodeInSubscript);
    if (hiding) script.hiddenPrograms.push({ written: hiding.text, kind: "code" });
  }
}

function addSetting(setting: Setting, walk: Walk): void {
  const { name, values } = setting;
  remember(setting, walk.variables);
  // A value with spaces is prose or a list. The items of a list are checked where the variable is used.
  const possiblePaths = values.filter(({ text }) => !/\s/.test(text));
  addMentions(possiblePaths, walk);
  if (/^(GLOBIGNORE|BASHOPTS)$/.test(name)) walk.script.widensGlobs = true;
  if (holdsCode(setting)) walk.script.hiddenPrograms.push({ written: `${name}=…`, kind: "code" });
  if (HOLDS_COMMAND.test(name)) for (const value of values) addScript(value, `${name}=…`, walk);
}

function addCommand(node: Command, walk: Walk): void {
  const typed = node.name ? [node.name, ...node.args] : [];
  const assigned = node.prefix.flatMap((one) => (one.type === "Assignment" ? [one.text] : []));
  const assignments = assigned.filter((text) => !HARMLESS_ASSIGNMENT.test(text));
  if (typed.length === 0 && assignments.length === 0) return;
  const { words, hasHiddenArgs } = unwrap(typed.flatMap((word) => wordsOf(word, walk.variables)));
  const written = typed.map((word) => word.text).join(" ");
  const { folders } = walk;
  addInvocation({ words, written, hasHiddenArgs, redirects: node.redirects }, assignments, walk);
  const moved = destinations(words, folders, walk);
  if (moved) remember({ name: "PWD", values: moved.map(literal) }, walk.variables);
  walk.folders = union(walk.folders, moved ?? [], walk);
}

/** Lists what the command starts, and then the command itself. */
function addInvocation(invocation: Invocation, assignments: string[], walk: Walk): void {
  const { words, written, hasHiddenArgs, redirects } = invocation;
  const { script, variables, folders, depth, printsArguments } = walk;
  walk.budget.left -= words.length + 1;
  if (walk.budget.left < 0) throw new RangeError("The script holds too many words.");
  const hasInput = walk.hasInput || redirects.some(isInput);
  const kind = hiddenBy(invocation, hasInput);
  if (kind) script.hiddenPrograms.push({ written, kind });
  if (setsAnyVariable(words)) variables.anyMayChange = true;
  if (programOf(words) === "shopt" || words.some(({ text }) => text === "dotglob")) script.widensGlobs = true;
  for (const setting of settingsBy(words)) addSetting(setting, walk);

  const inputs = inputTexts(redirects, walk);
  walk.printed.push(...printedBy(words, inputs));
  const scripts = [...scriptsIn(words), ...(scriptSource(words)?.from === "input" ? inputs : [])];
  for (const code of scripts) {
    const endsIn = addScript(code, written, { ...walk, hasInput });
    if (programOf(words) === "eval") walk.folders = endsIn;
  }
  for (const { text } of isInterpreter(words) ? [...words.slice(1), ...inputs] : []) {
    addMentions(pathsInCode(text), walk);
    for (const inner of commandsInCode(text))
      addLaunched({ words: inner, written, hasHiddenArgs: false, redirects: [] }, walk);
  }
  for (const launch of launchedBy(words)) {
    const known = script.hiddenPrograms.length;
    addLaunched({ ...invocation, words: launch.words, hasHiddenArgs: hasHiddenArgs || launch.hasHiddenArgs }, walk);
    if (launch.doubtful) script.hiddenPrograms.length = known;
  }
  script.commands.push({
    words,
    written,
    assignments,
    hasHiddenArgs,
    indirect: depth > 0,
    folders,
    hasInput,
    printsArguments,
  });
}

function printedBy(words: Word[], inputs: Word[]): string[] {
  const program = programOf(words);
  if (program === "cat") return inputs.map(({ text }) => text);
  const texts = words.slice(1).map(({ text }) => text);
  if (program === "printf") return texts.map((text) => text.replaceAll("\\n", "\n"));
  return program === "echo" ? [texts.join(" ").replace(/^(-[neE]+ )+/, "")] : [];
}

function addLaunched(invocation: Invocation, walk: Walk): void {
  const written = invocation.words.map((word) => word.text).join(" ");
  if (walk.depth >= MAX_DEPTH) walk.script.complete = false;
  else if (written) addInvocation({ ...invocation, written }, [], { ...walk, depth: walk.depth + 1 });
}

/** Returns the folders that the code may end in. */
function addScript(code: Word, written: string, walk: Walk): string[] {
  if (code.computed) walk.script.hiddenPrograms.push({ written, kind: "code" });
  const inner = { ...walk, depth: walk.depth + 1 };
  if (walk.depth >= MAX_DEPTH) walk.script.complete = false;
  else visit(parse(code.text), inner);
  return inner.folders;
}

function addRedirect({ operator, target }: Redirect, { script, variables, folders }: Walk): void {
  for (const word of target ? wordsOf(target, variables) : []) {
    const duplicates = operator.endsWith("&") && /^(\d+-?|-)$/.test(word.text);
    if (word.known && (duplicates || HARMLESS_DEVICE.test(word.text))) continue;
    // Bash opens a connection for these two.
    if (!word.known || /^\/dev\/(tcp|udp)\//.test(word.text)) script.plain = false;
    script.redirects.push({ word, folders, access: operator === "<" ? "read" : "write" });
  }
}

/** Where a `cd` leads from each of the folders. Undefined for any other command. */
function destinations(words: Word[], from: string[], { script, variables }: Walk): string[] | undefined {
  const [program, target = literal(variables.env.HOME ?? "-"), ...more] = words;
  if (!/^(cd|pushd|popd)$/.test(program?.text ?? "")) return undefined;
  if (program?.text === "popd" || target.text === "-") {
    script.plain = false;
    const visited = [variables.env.PWD ?? "/", ...(variables.assigned.get("PWD") ?? []), ...from];
    return [...new Set(visited)].slice(0, MAX_FOLDERS);
  }
  if (!target.known || target.glob || /^[-+]/.test(target.text) || more.length > 0) script.plain = false;
  const names = textsOf(more.at(-1) ?? target).slice(0, MAX_FOLDERS);
  return [...new Set(from.flatMap((folder) => names.map((name) => resolve(folder, name))))].slice(0, MAX_FOLDERS);
}

/** Returns `known` itself when nothing is added, so that a change can be told by identity. */
function union(known: string[], more: string[], { script }: Walk): string[] {
  const all = [...new Set([...known, ...more])];
  if (all.length > MAX_FOLDERS) script.plain = false;
  if (all.length === known.length) return known;
  // The first folder is always kept: the script started there, and is still there if a `cd` failed.
  return all.length > MAX_FOLDERS ? [...all.slice(0, 1), ...all.slice(1 - MAX_FOLDERS)] : all;
}
