// Maven's and Gradle's build files define the checks. They also list dependencies and versions, which work may change.
import { posix } from "node:path";
import { diffArrays } from "diff";

const GRADLE_FILE = /^((build|settings)\.gradle(\.kts)?|gradle\.properties)$/;
const isPom = (path: string) => posix.basename(path) === "pom.xml";

export const isJvmBuild = (path: string): boolean => isPom(path) || GRADLE_FILE.test(posix.basename(path));

/** The original build, with the dependencies and versions of `current`. It is `current` if nothing else differs. */
export function withOriginalBuild(path: string, original: string, current: string): string {
  return isPom(path) ? withOriginalPom(original, current) : withOriginalGradle(original, current);
}

const XML_COMMENT = /<!--[\s\S]*?-->/g;
const CHECK_PROPERTY = /skip|test|surefire|failsafe|argLine|groups|ignore|fail|jacoco|coverage|checkstyle/i;
/** A profile can hold a build and properties, and then it is matched as a whole. */
const SECTION = /<(profiles|build|properties)>[\s\S]*?<\/\1>/g;
const PROPERTY = /<([\w.-]+)>[^<]*<\/\1>|<([\w.-]+)\s*\/>/g;

function withOriginalPom(original: string, current: string): string {
  const definesCheck = (element: string) => {
    const [name = ""] = element.match(/[\w.-]+/) ?? [];
    return CHECK_PROPERTY.test(name) && !/version/i.test(name);
  };
  function split(pom: string) {
    const parts = { sections: [] as string[], checking: [] as string[], others: [] as string[] };
    const rest = pom.replace(XML_COMMENT, "").replace(SECTION, (section, name) => {
      if (name !== "properties") parts.sections.push(section);
      else for (const one of section.match(PROPERTY) ?? []) parts[definesCheck(one) ? "checking" : "others"].push(one);
      return "";
    });
    const definition = [...parts.sections, ...parts.checking].join("").replace(/<version>[^<]*|\s/g, "");
    return { ...parts, rest, definition };
  }
  const [before, after] = [split(original), split(current)];
  if (before.definition === after.definition) return current;
  const properties = `<properties>${[...after.others, ...before.checking].join("\n")}</properties>`;
  return after.rest.replace("</project>", () => [properties, ...before.sections, "</project>"].join("\n"));
}

const LISTS_VERSION = /^\s*(\/\/|#|$|include\b|((val|def|var) )?[\w.]*version\w*\s*[= ]|(id|kotlin)\b.*\bversion\b)/i;

function withOriginalGradle(original: string, current: string): string {
  const parts = diffArrays(gradleLines(original), gradleLines(current), {
    comparator: (a, b) => a.text.trim() === b.text.trim() && a.isFree === b.isFree,
  });
  if (parts.every(({ added, removed, value }) => !(added || removed) || value.every(({ isFree }) => isFree))) {
    return current;
  }
  const lines = parts.flatMap(({ added, removed, value }) =>
    value.filter(({ isFree }) => (added ? isFree : !(removed && isFree))),
  );
  return lines.map(({ text }) => text).join("\n");
}

/** A line is free to change if it is about a dependency, a version or a subproject. */
function gradleLines(script: string): { text: string; isFree: boolean }[] {
  let depth = 0;
  return script.split("\n").map((text) => {
    const inDependencies = depth > 0 || /^\s*dependencies\s*\{/.test(text);
    if (inDependencies) depth += text.split("{").length - text.split("}").length;
    return { text, isFree: inDependencies || LISTS_VERSION.test(text) };
  });
}
