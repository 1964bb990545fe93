export { filesChanged } from "../../platform/checkpoints/topics.ts";
