import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check, listed, named } from "../verify/runner-support.ts";
import { focused, judged, project } from "./runners.ts";

/** It outlives the tests, so that plugins and libraries are downloaded once. */
const CACHE = join(tmpdir(), `gaffer-test-jvm-cache-${process.getuid()}`);
const QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
const JUNIT = ["org.junit.jupiter", "junit-jupiter", "5.11.4"];
const MAIN = "app/src/main/java/p/Calc.java";
const TEST = "app/src/test/java/p/CalcTest.java";

const calc = (n) => `package p;\nclass Calc { static int n() { return ${n}; } }\n`;
const testClass = (name, body) => `package p;
import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;
class ${name} {
${body}
}
`;
const SOURCES = {
  ".gitignore": "target\nbuild\n.gradle\n",
  [MAIN]: calc(1),
  [TEST]: testClass(
    "CalcTest",
    `@Test void two() { assertEquals(2, Calc.n()); }
@Disabled @Test void later() {}
@ParameterizedTest @ValueSource(ints = 1) void rows(int n) {}
@Nested class Inner { @Test void deep() {} }`,
  ),
};
const resultsWith = (row) =>
  ["CalcTest$Inner.deep: passed", "CalcTest.later: skipped", "CalcTest.two: failed", `CalcTest.${row}: passed`]
    .map((result) => `${TEST}: ${result}`)
    .sort();

const coordinates = ([group, name, version]) =>
  `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`;
const pom = (name, body) =>
  `<project><modelVersion>4.0.0</modelVersion>${coordinates(["p", name, "1"])}${body}</project>`;
const MAVEN = {
  "pom.xml": pom("all", "<packaging>pom</packaging><modules><module>app</module></modules>"),
  "app/pom.xml": pom(
    "app",
    `<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency>${coordinates(JUNIT)}</dependency></dependencies>
<build><plugins><plugin>${coordinates(["org.apache.maven.plugins", "maven-surefire-plugin", "3.5.2"])}</plugin></plugins></build>`,
  ),
  mvnw: '#!/bin/sh\nexec mvn -B "$@"\n',
};
const MAVEN_ENV = { MAVEN_OPTS: `${QUICK_START} -Dmaven.repo.local=${CACHE}/maven` };

test("Maven reports a module's tests once in spite of reruns, and never those of an earlier run", async () => {
  const space = project({ ...SOURCES, ...MAVEN }, MAVEN_ENV);
  const run = await check(space, "./mvnw test -Dsurefire.rerunFailingTestsCount=1");
  expect(listed(run)).toEqual(resultsWith("rows(int)[1]"));
  expect(named(run, "CalcTest.two").message).toMatch(/expected: <2> but was: <1>\s+at p.CalcTest.two\S+$/);

  const narrowed = await focused(space, run, ["CalcTest.rows(int)[1]", "CalcTest$Inner.deep"]);
  expect(listed(narrowed)).toEqual(listed(run).filter((line) => line.endsWith("passed")));
  space.write({ [TEST]: testClass("CalcTest", "@Test void two() { Calc.absent(); }") });
  expect(listed(await focused(space, run, ["CalcTest.two"]))).toEqual([`${TEST}: CalcTest.java: broken`]);
});

test("the mending of a Maven project's red test is verified", async () => {
  const space = project({ ...SOURCES, ...MAVEN }, MAVEN_ENV);
  space.write({ [MAIN]: calc(2) });
  expect(await judged(space)).toMatchObject({ verdict: "verified", shown_by: [{ name: "CalcTest.two", file: TEST }] });
});

const GRADLE = {
  "settings.gradle": "include 'app'\n",
  "gradle.properties": `org.gradle.jvmargs=${QUICK_START}\norg.gradle.configuration-cache=true\norg.gradle.caching=true\n`,
  "app/build.gradle": `plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
  testImplementation '${JUNIT.join(":")}'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
}
test { useJUnitPlatform() }
`,
  gradlew: '#!/bin/sh\nexec gradle "$@"\n',
};
const GRADLE_ENV = { GRADLE_USER_HOME: `${CACHE}/gradle`, LC_ALL: "C.UTF-8", GRADLE_OPTS: QUICK_START };

test("Gradle reports through JAVA_HOME, runs chosen tests, and names a file that does not compile", async () => {
  const settings = execFileSync("sh", ["-c", "java -XshowSettings:properties -version 2>&1"], { encoding: "utf8" });
  const space = project({ ...SOURCES, ...GRADLE }, { ...GRADLE_ENV, JAVA_HOME: /java\.home = (.*)/.exec(settings)[1] });
  const run = await check(space, "./gradlew -q test");
  expect(listed(run)).toEqual(resultsWith("[1] 1"));
  expect(named(run, "CalcTest.two").message).toContain("expected: <2> but was: <1>");

  expect(listed(await focused(space, run, ["CalcTest.two"]))).toEqual([`${TEST}: CalcTest.two: failed`]);
  space.write({ [TEST]: testClass("CalcTest", "@Test void two() { Calc.absent(); }") });
  expect(listed(await focused(space, run, ["CalcTest.two"]))).toEqual([`${TEST}: CalcTest.java: broken`]);
});

test("the mending of a Gradle project's red test is verified, although its task is up to date", async () => {
  const space = project({ ...SOURCES, ...GRADLE }, GRADLE_ENV);
  space.write({ [MAIN]: calc(2) });
  expect((await check(space, "./gradlew test")).result.exit_code).toBe(0);
  const verification = await judged(space);
  expect(verification).toMatchObject({ verdict: "verified", shown_by: [{ name: "CalcTest.two", file: TEST }] });
});
