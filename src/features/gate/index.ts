export { readCheckChoice } from "./check-choice.ts";
export { backgroundChecks, checkNamed } from "./topics.ts";
