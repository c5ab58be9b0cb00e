// Files that the player saves.

const FORMULA = /^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]/;

/** @param {string} name @param {string} type @param {string[]} parts */
export function saveFile(name, type, parts) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(parts, { type }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}

/**
 * Text that a spreadsheet would run as a formula gets an apostrophe before it.
 * @param {(string | number)[][]} rows
 */
export function asCsv(rows) {
  const cellOf = (/** @type {string | number} */ value) =>
    typeof value === "string" ? textCell(value) : value;
  return rows.map((row) => `${row.map(cellOf).join(",")}\n`).join("");
}

/** @param {string} text Some spreadsheets split at semicolons, and would find a formula after one. */
function textCell(text) {
  const parts = text.replace(/\p{Cc}/gu, " ").split(";");
  const safe = parts.map((part) => (FORMULA.test(part) ? `'${part}` : part)).join(";");
  return /[",]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}
