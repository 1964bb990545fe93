// The one table of fakes and honest changes, through every way into the gate.
import { describe, test } from "vitest";
import { appliesTo, FAKES, isCaught, MORE_FAKES } from "../verify/fakes.ts";
import { HONEST, isAccepted, MORE_HONEST } from "../verify/honest.ts";
import { WAYS } from "../verify/ways.ts";

const OTHER_WAYS = Object.keys(WAYS).filter((way) => way !== "session");

/** test/verify runs the basic rows in a session. Each further row takes a session and one other way, in turn. */
function rowsFor(way, basic, further) {
  if (way === "session") return further;
  return [...basic, ...further.filter((_, at) => OTHER_WAYS[at % OTHER_WAYS.length] === way)];
}

describe.for(Object.keys(WAYS))("by the %s", (way) => {
  const fakes = rowsFor(way, FAKES, MORE_FAKES).filter((fake) => appliesTo(way, fake));
  test.for(fakes)("a pass by %s is %s", (fake) => isCaught(way, fake));

  test.for(rowsFor(way, HONEST, MORE_HONEST))("%s is %s", (row) => isAccepted(way, row));
});
