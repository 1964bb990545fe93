import { test } from "vitest";
import { FAKES, isCaught } from "./fakes.ts";

test.for(FAKES)("a pass by %s is not verified", (fake) => isCaught("session", fake));

// test/interop runs every fake in every way.
const editsDependency = FAKES.find(([name]) => name.includes("node -e"));
test.for(["dispatcher", "Stop hook"])("the %s too refuses a pass by an edited dependency", (way) =>
  isCaught(way, editsDependency),
);
