// Imports run one way. Each folder of src lists the folders that it may import.
const base = ["platform", "core"];
const belowSdk = ["features", "verification", "tools", "providers", "config", ...base];
// These use only the public API, sdk/index.ts.
const frontEnds = ["tui", "acp"];
const layers = {
  core: [],
  platform: ["core"],
  tools: base,
  providers: base,
  config: base,
  testing: base,
  verification: ["config", ...base],
  features: ["verification", "config", ...base],
  sdk: belowSdk,
  dispatch: ["sdk", ...belowSdk],
  ...Object.fromEntries(frontEnds.map((name) => [name, ["sdk"]])),
  dashboard: ["sdk", "dispatch", "verification"],
  cli: [...frontEnds, "dashboard", "dispatch", "sdk", "testing", ...belowSdk],
};

// Any layer may import these. They know nothing of the harness.
const helpers = "^src/core/(errors|util/(text|format|mutex))\\.ts$";

const forbid = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...Object.entries(layers).map(([layer, allowed]) =>
      forbid(
        `${layer}-imports-downwards`,
        { path: `^src/${layer}/` },
        { path: "^src/", pathNot: [`^src/(${[layer, ...allowed].join("|")})/`, helpers] },
      ),
    ),
    forbid("every-folder-is-a-layer", { path: "^src/", pathNot: `^src/(${Object.keys(layers).join("|")})/` }, {}),
    forbid(
      "features-stay-apart",
      { path: "^src/features/([^/]+)/" },
      { path: "^src/features/", pathNot: "^src/features/$1/" },
    ),
    forbid(
      "features-are-imported-by-index-files",
      { path: "^src/(cli|dispatch)/" },
      { path: "^src/features/", pathNot: "^src/features/[^/]+/index\\.ts$" },
    ),
    forbid(
      "front-ends-use-the-public-api",
      { path: `^src/(${frontEnds.join("|")})/` },
      { path: "^src/sdk/(?!index\\.ts$)" },
    ),
    forbid(
      "the-agent-sdk-uses-the-public-api",
      { path: "^src/cli/agent-sdk/" },
      { path: "^src/", pathNot: ["^src/cli/", "^src/sdk/index\\.ts$", "^src/core/util/(abort|json)\\.ts$", helpers] },
    ),
    // The browser's page and the Temporal workflow cannot load the index, and import its two tables by themselves.
    forbid(
      "verification-has-one-entry-point",
      { pathNot: "^src/verification/" },
      { path: "^src/verification/(?!(index|verdicts|evidence/kinds)\\.ts$)" },
    ),
    forbid("core-does-no-io", { path: "^src/core/" }, { dependencyTypes: ["core"] }),
    forbid(
      "one-module-spawns",
      // The injected scripts run inside a check, and not in the harness.
      { pathNot: "^src/(platform/process|verification/runners/injected)/" },
      { path: "^(node:)?child_process$", dependencyTypesNot: ["type-only"] },
    ),
    forbid("no-cycles", {}, { circular: true }),
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
