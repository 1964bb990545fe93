// Finds the file that declares a Rust test.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { readSource } from "./stand-in.mjs";

const sources = new Map();

function sourceAt(path) {
  if (!sources.has(path)) sources.set(path, readSource(path));
  return sources.get(path);
}

/** Follows the modules in the test's name from the target's top file. Undefined where they cannot be followed. */
export function sourceOfTest(top, name) {
  const parts = name.split("::").map((part) => part.replace(/^r#/, ""));
  if (!parts.every((part) => /^[\p{L}\p{N}_]+$/u.test(part))) return undefined;
  let file = top;
  let folder = dirname(top);
  let isInline = false;
  for (const [index, part] of parts.entries()) {
    const source = sourceAt(file) ?? "";
    const declaration = new RegExp(String.raw`^[ \t]*((?:#\[.*\]\s*)*)(?:pub\S* +)?mod +(?:r#)?${part}\s*([;{])`, "mu");
    const [, attributes, end] = (index < parts.length - 1 && declaration.exec(source)) || [];
    // This is the test, or the function or macro call that tests are made from.
    if (!end) return source.includes(part) ? file : undefined;
    const path = /\bpath *= *"(.+?)"/.exec(attributes)?.[1];
    if (end === "{") {
      folder = join(folder, path ?? part);
    } else if (path) {
      file = resolve(isInline ? folder : dirname(file), path);
      folder = dirname(file);
    } else {
      folder = join(folder, part);
      file = existsSync(`${folder}.rs`) ? `${folder}.rs` : join(folder, "mod.rs");
    }
    isInline = end === "{";
  }
}

/** Rust gives paths from the top of the workspace, which is this folder or one above it. */
export function findUpwards(folder, path) {
  const file = resolve(folder, path);
  if (existsSync(file)) return file;
  return folder === dirname(folder) ? undefined : findUpwards(dirname(folder), path);
}
