import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A seeded source of whole numbers below a bound. */
export function randomFrom(seed) {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** Its letters are in no other text of the tests, so that even a short piece of it can be recognised. */
export function plantedSecret(random, length = 40) {
  const alphabet = "QXZJVWqxzjvw";
  return Array.from({ length }, (_, at) => (at % 4 === 3 ? random(10) : alphabet[random(alphabet.length)])).join("");
}

const PIECE_CHARS = 7;

/** Each place where a text holds seven or more characters in a row of one of the secrets. */
export function leaksIn(texts, secrets) {
  const pieces = secrets.flatMap((secret) =>
    Array.from({ length: secret.length - PIECE_CHARS + 1 }, (_, at) => secret.slice(at, at + PIECE_CHARS)),
  );
  const anyPiece = new RegExp(pieces.join("|"));
  return Object.entries(texts).flatMap(([name, text]) => {
    const at = text.search(anyPiece);
    return at < 0 ? [] : [`${name}: ${text.slice(Math.max(0, at - 80), at + 60)}`];
  });
}

/** The content of every file below a folder, by path. */
export function filesBelow(folder, isWanted = () => true) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((entry) => join(entry.parentPath, entry.name)).filter(isWanted);
  return Object.fromEntries(paths.map((path) => [path, readFileSync(path, "latin1")]));
}
