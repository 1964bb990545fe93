import { accessSync, constants, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

/** A file of this package. Both `src/platform` and the bundles in `dist` lie two folders down. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

/** The command line that runs one of this package's own programs. */
export function ownProgram(name: string): [string, string] {
  return [process.execPath, packageFile(`dist/bin/${name}.cjs`)];
}

export function isOnPath(program: string, { PATH = "" }: { PATH?: string }): boolean {
  return PATH.split(delimiter).some((folder) => isExecutable(join(folder, program)));
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function version(): string {
  return JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version;
}
