export { readCheckChoice } from "./check-choice.ts";
