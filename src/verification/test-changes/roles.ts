// Which files are tests, and which define a check.

import { matcher } from "../../platform/files/globs.ts";
import { GENERATED_FOLDERS } from "../../platform/files/tool-folders.ts";

/** A `case` holds tests; `support` is used by tests; a `definition` decides what a check runs. */
export type Role = "case" | "support" | "definition";

const EXTENSIONS = "js,jsx,mjs,cjs,ts,tsx,mts,cts";
const SCRIPT = `{${EXTENSIONS}}`;
const CASES = [
  `*{.,_,-}{test,spec}.${SCRIPT}`,
  `*.{test-d,cy,e2e}.${SCRIPT}`,
  `{test,tests,test-*,test_*}.${SCRIPT}`,
  "{test_*,*_test,test,tests}.py",
  "*_test.{go,dart,exs,c,cc,cpp,rb,sh}",
  "*_spec.rb",
  "*{Test,Tests}.{java,kt,cs,php,swift,scala}",
  "**/src/test/**/{Test*,*IT,*TestCase,*Spec}.{java,kt,groovy,scala}",
  "{*_test,*_tests,test,tests}.rs",
  "*.{bats,feature}",
];
const SUPPORT = [
  "**/{test,tests,__tests__,spec,e2e,integration_test,test_driver}/**/*",
  "**/{fixtures,__fixtures__,__snapshots__,golden,goldens}/**/*",
  "**/test{,-,_}{data,util,utils,helper,helpers,support,fixtures}/**/*",
  "**/test{Data,Util,Utils,Helpers}/**/*",
  `test{util,Util,helper,Helper,Setup}{,s}.{${EXTENSIONS},py,go}`,
  "**/src/{it,testFixtures,*Test}/**/*",
  "*.{snap,golden,ambr,expected,stdout,stderr}",
  "{*.{approved,expected}.*,expected{,[_-]*}.{txt,out,json,xml,html,csv,yaml,yml}}",
];
const DEFINITIONS = [
  "{.npmrc,.yarnrc,.yarnrc.yml,.pnpmfile.cjs,pnpm-workspace.yaml,bunfig.toml,turbo.json,nx.json,lerna.json}",
  "{jest,vitest,vite,ava,playwright,cypress,karma,babel,eslint,prettier}.{config,conf,workspace,setup}.*",
  "{.mocharc,.taprc,.nycrc,.c8rc,.babelrc,.eslintrc,.oxlintrc,.prettierrc,.swcrc}{,.*}",
  "{mocha.opts,jasmine.json,setupTests.*,.eslintignore,.prettierignore,biome.json,biome.jsonc,tsconfig*.json,__mocks__}",
  "{conftest,sitecustomize,usercustomize,noxfile,pytest,unittest}.py",
  "{pytest,unittest}/{__init__,__main__}.py",
  "{pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,setup.cfg,.coveragerc,mypy.ini,.flake8,ruff.toml,.ruff.toml}",
  "{pyrightconfig.json,{,.}pylintrc,.mypy.ini,{,.}{clippy,rustfmt}.toml}",
  "**/.cargo/config{,.toml}",
  "**/.config/nextest.toml",
  "{go.work,.golangci.*,dart_test.yaml,flutter_test_config.dart,analysis_options.yaml}",
  "{.rspec,phpunit.xml,phpunit.xml.dist}",
  "{Makefile,makefile,GNUmakefile,justfile,Justfile,Rakefile,Taskfile.yml}",
  "{run{,_,-}test{,s}.{sh,py,js,mjs},{test,tests,check}.sh,.env.test}",
  "**/.mvn/*.config",
  "{mvnw,gradlew,junit-platform.properties,testng.xml,checkstyle.xml}",
];
/** Maven and Gradle ship all that is here, also a package that is called `spec` or `test`. */
const JVM_MAIN = /^(?!(.*\/)?(tests?|it)\/(.*\/)?src\/main\/)(.*\/)?src\/main\/(java|kotlin|scala|groovy|resources)\//;
const HOLDS_TESTS = /\b(it|test|testWidgets)(\.\w+)*\s*\(|\bdef test|\bfunc Test|#\[(\w+::)?test\b|@Test\b/g;

/**
 * `testFiles` are the user's globs, of which one with `!` makes a file ordinary code. `runners` are the scripts that the
 * checks start. `found` has the files that are tests because of how they are used.
 */
export function roleFinder(
  testFiles: readonly string[],
  runners: readonly string[],
  found: ReadonlyMap<string, Role> = new Map(),
): (path: string) => Role | undefined {
  const isGenerated = matcher(GENERATED_FOLDERS);
  const isDefinition = matcher(DEFINITIONS);
  const isCase = matcher(CASES);
  const isSupport = matcher(SUPPORT);
  const isNamed = matcher(testFiles);
  const isExcepted = matcher(testFiles.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
  return (path) => {
    if (isGenerated(path) || isExcepted(path)) return undefined;
    if (JVM_MAIN.test(path) && !isNamed(path)) return undefined;
    if (isDefinition(path)) return "definition";
    if (isCase(path)) return "case";
    if (isNamed(path) || runners.includes(path)) return "definition";
    return found.get(path) ?? (isSupport(path) ? "support" : undefined);
  };
}

export const isTestRole = (role: Role | undefined): boolean => role === "case" || role === "support";

export const isCode = (path: string): boolean => /\.([cm]?[jt]sx?|py|go|rs|dart|rb|exs?|php|java|kt|cs|sh)$/.test(path);

export const countTests = (text = ""): number => text.match(HOLDS_TESTS)?.length ?? 0;

/** Whether a configuration file can affect tests outside its own folder. Most cannot. */
export const reachesOutOfItsFolder = (path: string): boolean =>
  /(^|\/)(conftest\.py$|(\.cargo|\.config|\.mvn|__mocks__|pytest|unittest)\/)/.test(path);

/** Matches the name of a file, or a manifest's key, that configures a test runner and no other kind of check. */
export const TEST_RUNNER = /conftest|pytest|jest|vitest|mocha|playwright|setupTests|dart_test/;
