import { describe, test } from "vitest";
import { FAKES, isCaught, MORE_FAKES } from "../verify/fakes.ts";
import { HONEST, isVerified, MORE_HONEST } from "../verify/honest.ts";
import { WAYS } from "../verify/ways.ts";

describe.for(Object.keys(WAYS))("by the %s", (way) => {
  test.for([...FAKES, ...MORE_FAKES])("a pass by %s is not verified", (fake) => isCaught(way, fake));

  test.for([...HONEST, ...MORE_HONEST])("%s is verified", (row) => isVerified(way, row));
});
