// A shell command is allowed if each of its simple commands is, and each file that they name.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { type Call, type PermissionDecision, strictest } from "../../../core/tools/call.ts";
import { oneLine } from "../../../core/util/text.ts";
import { isFolder, isInsideAny } from "../../../platform/files/files.ts";
import { printedNames } from "../../../platform/shell/effects/printed-names.ts";
import {
  filesOf,
  onlyReads,
  parseScript,
  type Script,
  type SimpleCommand,
  writes,
} from "../../../platform/shell/index.ts";
import { guardsFor, guardsOn, inBareRepository, inWorkspace, mayAccess, whatAllows } from "../files/file-access.ts";
import { changesOwnFile, isOwnFile } from "../files/own-files.ts";
import { ALLOW, denyOrAsk, type MissingApproval, needsApproval, type Policy, whilePlanning } from "../policy.ts";
import { judgeTrees, type TreeFindings } from "../recursive/judge-trees.ts";
import { coversCommand, exactly, specifierForCommand, touchesCommand } from "../rules/command-rules.ts";
import { fitsPhrase, isBare, namesTool, type Rule } from "../rules/rules.ts";
import { followGitMoves, type MovedScript } from "./git-folder.ts";
import { createLocator, type Locator, type NamedFile } from "./shell-files.ts";
import { uncheckable } from "./uncheckable.ts";

type Command = { command: string; cwd: string };

const EDITING_PROGRAMS = /^(mkdir|touch|rm|rmdir|mv|cp)$/;
const INLINE_CODE = /^(\S*\/)?(python[\d.]*|node|ruby|perl|php)( -.*)?$/s;
const OWN_IN_CODE = /\.(claude|gaffer)\/(settings|hooks)[\w./-]*|\.mcp\.json|\.git\/(hooks|config)/;
const GIT_SETTING_THAT_RUNS =
  /^git .*\bconfig\b.* (core\.(hookspath|fsmonitor|sshcommand|pager|editor)|(alias|filter|include|includeif|credential)\.\S+|diff\.\S*(external|textconv|command)) \S/is;

const lineOf = ({ words }: SimpleCommand) => words.map((word) => word.text).join(" ");

function parse({ command, cwd }: Command, { env, locations, processes }: Policy): Script {
  // A refusal quotes the command with its variables filled in, so a secret one stays unknown.
  const used = Object.entries(env).filter(
    ([name, value = ""]) => command.includes(name) && processes().redactor.redact(value) === value,
  );
  return parseScript(command, {
    cwd,
    env: { ...Object.fromEntries(used), HOME: locations.home },
    root: locations.checkouts().own,
  });
}

/** Whether a rule's specifier matches any part of the command. A command that cannot be parsed counts as a match. */
export function touchesScript(rule: Rule, subject: Command, policy: Policy, use?: "deny" | "allow"): boolean {
  const { specifier = "*" } = rule;
  const script = parse(subject, policy);
  if (use === "allow") {
    const direct = script.commands.filter(({ indirect }) => !indirect);
    return script.complete && touches(specifier, subject, { ...script, commands: direct });
  }
  if (use === "deny" && uncheckable(script, [rule])) return true;
  return !script.complete || touches(specifier, subject, script);
}

function touches(specifier: string, { command }: Command, { commands }: Script): boolean {
  // A rule such as `curl * | sh` spans several simple commands, so it is matched against the whole line.
  const spans = /[|;&>]/.test(specifier) && fitsPhrase(specifier, command.trim());
  return spans || commands.some((one) => touchesCommand(specifier, one));
}

export async function judgeCommand(call: Call, subject: Command, policy: Policy): Promise<PermissionDecision> {
  const typed = parse(subject, policy);
  const script = followGitMoves(typed, policy);
  const locate = createLocator(script, policy);
  const own = policy.rules.filter((rule) => namesTool(rule, call.name));
  const guards = own.filter((rule) => rule.kind !== "allow" && !isAboutInput(rule));
  const pathGuards = [...guardsFor("read", policy), ...guardsFor("write", policy)];
  const opening = script.commands.filter((command) => !onlyLooksAtNames(command, locate));
  const uses = [...script.redirects, ...opening.flatMap(filesOf), ...script.mentions, ...printedNames(script)];
  const files = uses.flatMap(locate);
  const reads = script.plain && script.commands.every(onlyReads) && !script.redirects.some(writes);
  const bothForms = { ...script, commands: [...new Set([...typed.commands, ...script.commands])] };
  const refusal = strictest([
    denyOrAsk(guards.filter(({ specifier }) => specifier && touches(specifier, subject, bothForms))),
    denyOrAskOn(files, policy),
    reads ? undefined : whilePlanning(policy, files.some(writes)),
    await ownFileIn(subject, script, files, policy),
    uncheckable(script, guards) ?? (script.complete ? undefined : uncheckable(script, pathGuards)),
    locate.isIncomplete() ? TOO_MANY_MATCHES : undefined,
  ]);
  if (refusal?.decision === "deny") return refusal;

  const allowing = own.filter((rule) => rule.kind === "allow");
  const whole = exactly(subject.command);
  const byMode = policy.mode === "bypassPermissions" || (policy.mode === "auto" && policy.place === "inside");
  const isAllowed = byMode || allowing.some((rule) => isBare(rule) || rule.specifier === whole);
  const trees = await judgeTrees(script, policy, locate, !isAllowed);
  const reached = [...trees.files.values()].flat();
  // A person who is asked should hear of a denied file before anything else.
  const inTrees = strictest([
    denyOrAskOn(reached, policy),
    trees.denyOrAsk,
    refusal,
    await ownFileAmong(await inUse(reached, policy), policy),
  ]);
  if (policy.place === "outside") return leavesSandbox(inTrees);
  if (inTrees) return inTrees;
  if (isAllowed) return ALLOW;

  const exactRule = [`${call.name}(${whole})`];
  if (!script.plain || script.commands.some(({ words }) => words.some((word) => !word.known))) {
    const why = "The command has variables, substitutions or syntax whose effect cannot be checked.";
    return needsApproval({ why, caution: why, rules: exactRule });
  }
  if (trees.isIncomplete) {
    const why = "The command goes through too many files to check where it reads and writes. Name smaller folders.";
    return needsApproval({ why, caution: why, rules: exactRule });
  }
  const context = { tool: call.name, allowing, policy, locate, trees, script };
  const approvals = [
    ...script.commands.flatMap((one) => (one.indirect ? [] : approvalsFor(one, context))),
    ...script.redirects.flatMap(locate).flatMap((file) => approvalsForFile(file, policy, hasBareEdit(policy))),
  ];
  const [first] = approvals;
  if (!first) return ALLOW;
  const flag = approvals.every((missing) => missing.flag === first.flag) ? first.flag : undefined;
  const caution = approvals.find((missing) => missing.caution)?.caution;
  return needsApproval({ why: first.why, rules: approvals.flatMap((missing) => missing.rules), flag, caution });
}

/**
 * No allow rule covers it. A rule for `npm test` was given for code that a person had approved, and in the mode auto
 * the model has written that code unasked.
 */
function leavesSandbox(guard: PermissionDecision | undefined): PermissionDecision {
  if (guard?.decision === "deny") return guard;
  const reasons = ["It would run outside the sandbox of the mode auto, which always needs approval.", guard?.reason];
  return { decision: "ask", reason: reasons.filter(Boolean).join(" ") };
}

/** Whether the command only reveals that a file exists. Listing a folder counts as reading it. */
function onlyLooksAtNames(command: SimpleCommand, locate: Locator): boolean {
  if (command.printsArguments) return false;
  if (command.words[0]?.text !== "ls") return /^(test|\[|git check-ignore) /.test(lineOf(command));
  const named = filesOf(command).filter(({ word }) => word.text !== ".");
  return named.length > 0 && named.flatMap(locate).every(({ real }) => !isFolder(real));
}

const TOO_MANY_MATCHES: PermissionDecision = {
  decision: "ask",
  reason: "A glob goes through too many files to check them against the deny and ask rules. Give a narrower one.",
};

/** Whether the rule is about a field of the tool's input, as `Bash(run_in_background:true)` is. */
const isAboutInput = ({ specifier = "" }: Rule) => /^(run_in_background|timeout|description):(?!\*$)/.test(specifier);

function denyOrAskOn(files: NamedFile[], policy: Policy): PermissionDecision | undefined {
  return strictest(
    files.map((file) => {
      const result = denyOrAsk(guardsOn(file, writes(file) ? "write" : "read", policy));
      const advice = `The command reaches ${oneLine(file.written, 200)}. If you do not need that path, leave it out, with a narrower glob or list.`;
      return result && { ...result, reason: `${result.reason} ${advice}` };
    }),
  );
}

interface Context {
  tool: string;
  allowing: Rule[];
  policy: Policy;
  locate: Locator;
  trees: TreeFindings;
  script: MovedScript;
}

function approvalsFor(command: SimpleCommand, context: Context): MissingApproval[] {
  const { tool, allowing, policy, locate, trees, script } = context;
  const files = [...filesOf(command).flatMap(locate), ...(trees.files.get(command) ?? [])];
  const forms = [command, script.asTyped(command)];
  const allowed = allowing.some(({ specifier = "" }) => forms.some((form) => coversCommand(specifier, form)));
  const edits = isFileEdit(command);
  const isRiskyGit = command.words[0]?.text === "git" && command.folders.some(inBareRepository);
  const reads = onlyReads(command) && !command.hasHiddenArgs && !isRiskyGit;
  const byMode = edits && policy.mode === "acceptEdits";
  // An allow rule for the command covers its edits anywhere in the workspace. acceptEdits does not cover `.git`.
  const forFiles = files.flatMap((file) => approvalsForFile(file, policy, allowed || !byMode));
  if (allowed || reads || byMode) return forFiles;
  const why = `\`${oneLine(command.written || command.assignments.join(" "), 200)}\` needs approval.`;
  const flag = edits ? "--permission-mode acceptEdits" : undefined;
  return [{ why, rules: [`${tool}(${specifierForCommand(command)})`], flag }, ...forFiles];
}

function approvalsForFile(file: NamedFile, policy: Policy, mayEditWorkspace: boolean): MissingApproval[] {
  if (file.access === "pass" || file.access === "unknown") return [];
  const access = writes(file) ? "write" : "read";
  // An argument that names no existing file cannot reveal anything.
  if (access === "read" && (!existsSync(file.real) || file.real === "/dev/null")) return [];
  if (mayAccess(file, access, policy) || (mayEditWorkspace && inWorkspace(file, policy))) return [];
  return [whatAllows(file, access, policy)];
}

function hasBareEdit({ rules }: Policy): boolean {
  return rules.some((rule) => rule.kind === "allow" && isBare(rule) && /^(Edit|Write)$/.test(rule.tool));
}

/** The commands that acceptEdits lets through. */
function isFileEdit(command: SimpleCommand): boolean {
  const [program, ...args] = command.words;
  if (command.hasHiddenArgs || command.assignments.length > 0) return false;
  if (program?.text !== "sed") return EDITING_PROGRAMS.test(program?.text ?? "");
  const printing = args.filter(({ text }, at) => text !== "-i" && !(text === "" && args[at - 1]?.text === "-i"));
  return onlyReads({ ...command, words: [program, ...printing] });
}

/** The files in the workspace or among the agent's own. A `.git` or `.claude` in some scratch copy has no effect. */
async function inUse(files: NamedFile[], policy: Policy): Promise<NamedFile[]> {
  const own = files.length > 0 ? await policy.locations.own() : [];
  return files.filter((file) => inWorkspace(file, policy) || isInsideAny(own, file.real));
}

async function ownFileAmong(files: NamedFile[], { locations }: Policy): Promise<PermissionDecision | undefined> {
  for (const file of files) {
    // An unknown program may write to its arguments. Skills' files and `.git` are exempt: they are mostly named to be
    // run, and to be excluded.
    const suspect = file.access === "unknown" && !/\/skills\/|\/\.git$/.test(file.named) && !isProse(file);
    if (!writes(file) && !suspect) continue;
    if (await isOwnFile(file, locations, file.access === "replace")) return changesOwnFile(file.named);
  }
  return undefined;
}

async function ownFileIn({ command }: Command, { commands }: Script, files: NamedFile[], policy: Policy) {
  const named = await ownFileAmong(files, policy);
  if (named) return named;
  const lines = commands.map(lineOf);
  if (lines.some((line) => GIT_SETTING_THAT_RUNS.test(line))) return changesOwnFile("git's config");
  const mentioned = lines.some((line) => INLINE_CODE.test(line)) && OWN_IN_CODE.exec(command)?.[0];
  return mentioned ? changesOwnFile(mentioned) : undefined;
}

/** An argument such as a commit message, which only looks like a path. */
function isProse({ real }: NamedFile): boolean {
  return !existsSync(dirname(real));
}
