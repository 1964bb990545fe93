// Node loads this into every process of a check. That may be a Node too old for the other scripts, and the check
// must then run as if they were not there.
try {
  require("./recognise.cjs");
} catch (_error) {}
