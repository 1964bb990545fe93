import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/command-table.ts";
import { gaffer } from "../support/cli.ts";
import { workspace } from "../support/workspace.ts";

const ROOT = new URL("../../", import.meta.url);
const read = (path) => readFileSync(new URL(path, ROOT), "utf8");
const topics = readdirSync(new URL("docs", ROOT)).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));
const manual = topics.map(read).join("\n");

test("the README lists every page", () => {
  expect(topics.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

test("every link leads to a file, and to a heading that is there", () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = ["README.md", "CONTRIBUTING.md", ...topics].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].flatMap(([, link]) => {
      const target = new URL(link, new URL(page, ROOT));
      const headings = () => [...read(target).matchAll(/^#+ (.*)/gm)].map(([, heading]) => `#${anchorOf(heading)}`);
      return existsSync(target) && (!target.hash || headings().includes(target.hash)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("every flag is in the manual", async () => {
  const space = workspace({}, { git: false });
  const commands = [[], ...Object.keys(COMMANDS).map((name) => [name])];
  const helps = await Promise.all(commands.map((words) => gaffer(space, [...words, "--help"])));
  const flags = new Set(helps.flatMap(({ stdout }) => stdout.match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm)));
  expect([...flags].filter((flag) => !new RegExp(`${flag}(?![\\w-])`).test(manual))).toEqual([]);
});

test("every setting is in the manual", () => {
  const keysOf = ({ properties = {} }) =>
    Object.entries(properties).flatMap(([key, inner]) => (key === "hooks" ? key : [key, ...keysOf(inner)]));
  const keys = keysOf(JSON.parse(read("settings.schema.json"))).filter((key) => key !== "$schema");
  expect(keys.filter((key) => !new RegExp(`[\`."]${key}[\`.":]`).test(manual))).toEqual([]);
});
