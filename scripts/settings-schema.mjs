// Writes settings.schema.json from the schema that checks settings. With --check, fails if the file is out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const contents = `
  import * as z from "zod";
  import { settingsSchema } from "./src/config/settings/schema.ts";
  export default z.toJSONSchema(settingsSchema().extend({ $schema: z.string().optional() }), { target: "draft-7" });`;
const { outputFiles } = await build({
  stdin: { contents, resolveDir: root },
  bundle: true,
  format: "esm",
  write: false,
});
const generated = await import(
  `data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString("base64")}`
);

// Files are shared with Claude Code, whose own keys are no fault.
const text = JSON.stringify({ title: "Gaffer settings", ...generated.default, additionalProperties: true }, null, 2);
const file = `${root}settings.schema.json`;
if (!process.argv.includes("--check")) writeFileSync(file, `${text}\n`);
else if (!isDeepStrictEqual(JSON.parse(readFileSync(file, "utf8")), JSON.parse(text))) {
  console.error("settings.schema.json is out of date. Run: node scripts/settings-schema.mjs");
  process.exitCode = 1;
}
