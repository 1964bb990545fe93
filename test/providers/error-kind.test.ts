import { expect, test } from "vitest";
import { impliedStatus, isRefusal, kindOf } from "../../src/providers/error-kind.ts";

const WORDS = ["get_rate_limit", "throttle", "billing_error", "invalid_api_key", "context_length_exceeded", "a_policy"];

test.each(WORDS)("%s in a tool's name or schema does not decide what an error is", (word) => {
  const errors = [
    { message: `Invalid schema for function 'mcp__github__${word}': 'x' is not valid`, labels: "" },
    { message: `Invalid schema for function 'a': In context=('properties', '${word}'), no items`, labels: "" },
    { message: `tools.3.custom.input_schema.properties.${word}: Field required`, labels: "" },
    { message: "Bad request", labels: `["tools[0].function.parameters.properties.${word}"]` },
    { message: `The tool '${word}' is not defined`, labels: "invalid_request_error" },
    { message: `mcp__x__${word} was called twice`, labels: "invalid_request_error" },
  ];
  for (const error of errors) {
    expect([kindOf(400, error), impliedStatus(error), isRefusal(error)]).toEqual(["invalid", 400, false]);
  }
});

test("a real limit is still one when it names a tool", () => {
  expect(kindOf(400, { message: "Rate limit reached for the tool 'search'", labels: "" })).toBe("rate_limit");
});
