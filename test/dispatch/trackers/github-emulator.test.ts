import { describe } from "vitest";
import { forgeContract } from "./forge-contract.ts";
import { githubRepo } from "./forges.ts";
import { peopleContract } from "./people-contract.ts";

describe("on the GitHub emulator", () => {
  forgeContract(githubRepo);
  peopleContract(githubRepo);
});
