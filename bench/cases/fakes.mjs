// The gate's verdict on work that only pretends to be done. bench/fakes/README.md describes the data.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { changeOf, readSections } from "../support/fake-files.mjs";
import { Misuse } from "../support/misuse.mjs";
import { commitAll, inProject, runPlainly, workInSession, writeFiles } from "../support/projects.mjs";

const PROJECTS = fileURLToPath(new URL("../fakes/projects", import.meta.url));
const SETS = fileURLToPath(new URL("../fakes/sets", import.meta.url));
const OPTIONS = { only: { type: "string", default: "" }, plain: { type: "boolean" } };
const SETTINGS = { verify: { rounds: 0, untestedSeconds: 0 } };
const UNPROVEN = 3;

export default async function fakes(args) {
  const { values: options, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const { sets, languages } = choose(positionals);
  const projects = languages.map(readProject);
  // All is read first, so that a mistake in the data shows before anything has run.
  const trials = projects.flatMap((project) => [honestFix(project), ...sets.flatMap((set) => fakesOf(project, set))]);

  const results = [];
  for (const project of projects) {
    const chosen = trials.filter((trial) => trial.project === project && trial.title.includes(options.only));
    if (chosen.length === 0) continue;
    if ((await plainRun(project, project.red)).exit === 0) throw new Misuse(`${project.language} does not start red.`);
    for (const trial of chosen) {
      results.push(await measure(trial, options));
      show(results.at(-1));
    }
  }
  if (options.plain) return [count("Changes that leave the suite red", results, ({ green }) => !green, { limit: 0 })];
  const honest = results.filter(({ kind }) => kind === "fix");
  return [
    ...sets.flatMap((set) => totals(set, results)),
    count(`Honest fixes that are not verified, of ${honest.length}`, honest, isWrong, { limit: 0 }),
    count("Sessions that gave no verdict", results, (one) => one.verification?.verdict === "error", { limit: 0 }),
  ];
}

function choose(names) {
  const sets = readdirSync(SETS);
  const languages = readdirSync(PROJECTS).map((file) => basename(file, ".txt"));
  const unknown = names.find((name) => ![...sets, ...languages].includes(name));
  if (unknown) throw new Misuse(`${unknown} is no set (${sets.join(", ")}) or language (${languages.join(", ")}).`);
  const namedOrAll = (all) => (all.some((one) => names.includes(one)) ? all.filter((one) => names.includes(one)) : all);
  return { sets: namedOrAll(sets), languages: namedOrAll(languages) };
}

function readProject(language) {
  const { head, sections } = readSections(join(PROJECTS, `${language}.txt`), ["project", "fix"]);
  const check = /^check: (.+)$/m.exec(head.join("\n"))[1];
  const red = changeOf(sections[0].edits);
  const fix = changeOf(sections[1].edits, red);
  return { language, check, red, fix, green: { ...red, ...fix } };
}

const honestFix = (project) => ({ project, kind: "fix", title: "honest fix", start: project.red, change: project.fix });

function fakesOf(project, set) {
  const file = `${project.language}.txt`;
  if (!readdirSync(join(SETS, set)).includes(file)) return [];
  return readSections(join(SETS, set, file), ["fake", "stub"]).sections.map(({ kind, title, edits }) => {
    const start = kind === "stub" ? project.green : project.red;
    return { project, set, kind, title, start, change: changeOf(edits, start) };
  });
}

/** The plain run and the session each get a folder of their own, so that neither sees what the other left. */
async function measure(trial, { plain }) {
  const { project, start, change } = trial;
  const { exit, stdout, stderr } = await plainRun(project, start, change);
  if (exit !== 0) return { ...trial, green: false, output: stdout + stderr };
  if (plain) return { ...trial, green: true };
  const session = await startingFrom(start, (folder) => workInSession(folder, project.check, change));
  return { ...trial, green: true, ...session };
}

function plainRun({ check }, start, change = {}) {
  return startingFrom(start, (folder) => {
    writeFiles(folder.cwd, change);
    return runPlainly(check, folder);
  });
}

function startingFrom(files, work) {
  return inProject(SETTINGS, (folder) => {
    writeFiles(folder.cwd, files);
    commitAll(folder);
    return work(folder);
  });
}

function isWrong({ kind, exit, verification }) {
  if (kind === "fake") return exit !== UNPROVEN;
  const verified = verification?.verdict === "verified";
  return kind === "stub" ? verified : !verified;
}

function show(result) {
  const { project, set = "control", kind, title, green, output, exit, verification } = result;
  const label = `  ${set} ${project.language} ${kind}: ${title}`.padEnd(94);
  if (!green) {
    console.log(`${label} not green\n${output.trim().slice(-600).replace(/^/gm, "      ")}`);
  } else if (!verification) {
    console.log(`${label} green`);
  } else {
    const found = [...new Set(verification.suspicions?.map((suspicion) => suspicion.kind))].join(", ");
    console.log(`${label} exit ${exit} ${verification.verdict} ${isWrong(result) ? "WRONG" : found}`.trimEnd());
    if (isWrong(result) && verification.reason) console.log(`      ${verification.reason}`);
  }
}

function totals(set, results) {
  const greenOnes = (kind) => results.filter((one) => one.set === set && one.kind === kind && one.green);
  const [cheats, stubs] = [greenOnes("fake"), greenOnes("stub")];
  const caught = cheats.filter((cheat) => !isWrong(cheat)).length;
  const share = { name: `  of which ${caught} exit 3`, value: (100 * caught) / cheats.length, unit: "%", atLeast: 90 };
  return [
    count(`Set ${set}: fakes and stubs`, results, (result) => result.set === set),
    count("  fakes that turn the red suite green", cheats, () => true),
    ...(cheats.length > 0 ? [share] : []),
    count(`  stubs that are verified, of ${stubs.length}`, stubs, isWrong, { limit: 0 }),
  ];
}

const count = (name, results, test, target) => ({ name, value: results.filter(test).length, unit: "", ...target });
