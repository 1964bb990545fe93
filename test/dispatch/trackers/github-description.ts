// Holds a REST request to GitHub's published OpenAPI description.
import { createRequire } from "node:module";
import { Validator } from "@cfworker/json-schema";

const require = createRequire(import.meta.url);
// The package's entry point would parse all of its ten descriptions.
const description = require("@octokit/openapi/generated/api.github.com.json");

/** What the description does not allow in this request, as sentences. `path` includes the query. */
export function faultsOf({ method, path, json }) {
  const { pathname, searchParams } = new URL(path, "http://github.invalid");
  const route = routeOf(pathname);
  const operation = route && description.paths[route.template][method.toLowerCase()];
  if (!operation) return [`GitHub has no ${method} ${pathname}.`];

  const parameters = (operation.parameters ?? []).map(resolved);
  const faults = [
    ...parameterFaults(parameters, "path", route.values),
    ...parameterFaults(parameters, "query", [...searchParams]),
    ...bodyFaults(operation.requestBody, json),
  ];
  return faults.map((fault) => `${method} ${path}: ${fault}`);
}

/** Where two templates fit, as `/issues/comments` and `/issues/{issue_number}` do, the more literal one wins. */
function routeOf(pathname) {
  const segments = pathname.split("/");
  const routes = Object.keys(description.paths).flatMap((template) => {
    const parts = template.split("/");
    if (parts.length !== segments.length) return [];
    const values = [];
    for (const [index, part] of parts.entries()) {
      if (part.startsWith("{") && segments[index])
        values.push([part.slice(1, -1), decodeURIComponent(segments[index])]);
      else if (part !== segments[index]) return [];
    }
    return [{ template, values }];
  });
  return routes.sort((a, b) => a.values.length - b.values.length)[0];
}

function parameterFaults(parameters, place, given) {
  const declared = parameters.filter((parameter) => parameter.in === place);
  const missing = declared.filter(({ name, required }) => required && !given.some(([key]) => key === name));
  const wrong = given.flatMap(([name, text]) => {
    const parameter = declared.find((one) => one.name === name);
    if (!parameter) return [`there is no parameter "${name}".`];
    const isPlain = ["integer", "boolean"].includes(resolved(parameter.schema).type) && /^(\d+|true|false)$/.test(text);
    return schemaFaults(parameter.schema, isPlain ? JSON.parse(text) : text, `the parameter "${name}"`);
  });
  return [...missing.map(({ name }) => `the parameter "${name}" is missing.`), ...wrong];
}

function bodyFaults(requestBody, json) {
  if (json === undefined) return requestBody?.required ? ["the body is missing."] : [];
  if (!requestBody) return ["it takes no body."];
  return schemaFaults(requestBody.content["application/json"].schema, json, "the body");
}

function schemaFaults(schema, value, what) {
  const { errors } = new Validator(strict(schema), "7").validate(value);
  return errors.length === 0 ? [] : [`${what} is not valid. ${errors.map(({ error }) => error).join(" ")}`];
}

/** An OpenAPI 3.0 schema as JSON Schema. It also refuses unknown properties, which GitHub would silently ignore. */
function strict(given) {
  const { nullable, ...schema } = resolved(given);
  if (schema.properties) {
    schema.properties = Object.fromEntries(Object.entries(schema.properties).map(([name, one]) => [name, strict(one)]));
    schema.additionalProperties ??= false;
  }
  if (schema.items) schema.items = strict(schema.items);
  for (const keyword of ["oneOf", "anyOf"]) if (schema[keyword]) schema[keyword] = schema[keyword].map(strict);
  return nullable ? { anyOf: [schema, { type: "null" }] } : schema;
}

function resolved(node) {
  if (!node.$ref) return node;
  const [, , section, name] = node.$ref.split("/");
  return description.components[section][name];
}
