import { test } from "vitest";
import TASKS from "../../eval/python.mjs";
import { isSolvable } from "../support/evaluation.ts";

test.each(TASKS)("$name fails at first, and its reference solution passes the hidden tests", isSolvable);
