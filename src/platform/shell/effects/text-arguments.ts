// Arguments that name no file, even if a file has that name: the `build` of `npm run build`, or a commit message.
import { readArguments } from "../parse/options.ts";
import type { Word } from "../parse/words.ts";
import { gitArguments, launchedBy, programOf } from "../parse/wrappers.ts";

const TAKES_TARGETS = /^(make|gradlew?|mvnw?)$/;
const TAKES_SUBCOMMAND =
  /^(npm|npx|pnpm|yarn|bun|deno|cargo|go|dotnet|swift|uv|poetry|just|docker|docker-compose|podman|kubectl|gh)$/;
/** The word after these is a script's name, a further subcommand or a kind of resource. */
const TAKES_SECOND_NAME =
  /^((npm|pnpm|yarn|bun) run|deno task|go mod|(docker|podman) compose|kubectl (get|describe)|gh \S+)$/;
const WHOLE_OPTION = /^(-s|--silent|-j\d+|--[\w-]+=.*)$/;
const PACKAGE_OPTION = /^(--filter|--workspace)$/;

const MESSAGE = ["-m", "--message"];
/** For each git command, the options whose value is text. */
const GIT_TEXT_OPTIONS = new Map([
  ["commit", MESSAGE],
  ["tag", MESSAGE],
  ["merge", MESSAGE],
  ["stash", MESSAGE],
  ["log", ["--grep"]],
  ["checkout", ["-b"]],
  ["switch", ["-c"]],
]);

const isName = (word: Word | undefined): word is Word => word?.known === true && /^[a-z][\w:-]*$/.test(word.text);

export function textArguments(words: Word[]): Word[] {
  const launched = launchedBy(words).flatMap((launch) => [
    ...launch.words.slice(0, 1).filter(isName),
    ...ownTextArguments(programOf(launch.words), launch.words.slice(1)),
  ]);
  return [...ownTextArguments(programOf(words), words.slice(1)), ...launched];
}

function ownTextArguments(program: string, args: Word[]): Word[] {
  if (program === "git") return gitTextArguments(args);
  if (/^python[\d.]*$/.test(program)) return args[0]?.text === "-m" ? args.slice(1, 2).filter(isName) : [];
  if (TAKES_TARGETS.test(program)) return leadingNames(args);
  if (!TAKES_SUBCOMMAND.test(program)) return [];
  const names = leadingNames(args);
  return names.slice(0, TAKES_SECOND_NAME.test(`${program} ${names[0]?.text}`) ? 2 : 1);
}

/** They end at an option that may take a file as its value. */
function leadingNames(args: Word[]): Word[] {
  const names: Word[] = [];
  for (let at = 0; at < args.length; at++) {
    const word = args[at] as Word;
    if (PACKAGE_OPTION.test(word.text)) at++;
    else if (WHOLE_OPTION.test(word.text)) continue;
    else if (isName(word)) names.push(word);
    else break;
  }
  return names;
}

function gitTextArguments(args: Word[]): Word[] {
  const [subcommand, ...rest] = gitArguments(args).operands;
  if (!isName(subcommand)) return [];
  const given = readArguments(rest, { letters: "mbcCFt", names: "message grep file template" });
  const options = given.all(...(GIT_TEXT_OPTIONS.get(subcommand.text) ?? []));
  // A value that the shell turns into several words goes on as paths.
  const single = options.filter(({ value }) => value && !value.glob && value.computed !== "words");
  return [subcommand, ...single.flatMap((option) => option.words)];
}
