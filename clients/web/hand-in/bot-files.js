// The files of a bot that was dropped or picked, less what is left out, and within the limits.
// The server has the same rules and the last word. Here they spare an upload that would be in vain.

import { TheraError } from "../api/connect.js";
import { sizeWords } from "./words.js";

/**
 * @typedef {object} Item A file or a folder, not yet read.
 * @property {string} name
 * @property {() => Promise<File>} [file]
 * @property {() => Promise<Item[]>} [children]
 */
/** @typedef {{path: string, file: File}} BotFile */
/** @typedef {{name: string, files: BotFile[], size: number, leftOut: string[]}} Bot */

const MAX_ZIP_BYTES = 100 << 20;
const MAX_BYTES = 200 << 20;
const MAX_FILES = 1000;
/** Past this many, the files are not counted to the end. */
const MOST_COUNTED = 10 * MAX_FILES;

const STRAYS = new Set([
  ...[".git", ".hg", ".svn", ".idea", ".vs", ".vscode", ".venv", ".gradle", ".cache"],
  ...["__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"],
]);
/** A folder with one of these is a virtual environment or a cache, such as Cargo's target. */
const STRAY_MARKS = new Set(["pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt"]);
/** A folder with one of these is the bot's own, even after `python -m venv .`. */
const BOT_MARKS = new Set(["bot.py", "bot.toml", "CMakeLists.txt"]);
/** A desktop adds these unasked, so nobody is told that they are left out. */
const LITTER = new Set(["__MACOSX", ".DS_Store", "Icon\r", "Thumbs.db", "desktop.ini"]);

/** @param {DataTransfer} transfer It can be read only while its event is handled. */
export function droppedItems(transfer) {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.length ? entries.map(entryItem) : pickedItems([...transfer.files]);
}

/** @param {FileSystemEntry} entry @returns {Item} */
function entryItem(entry) {
  const { name } = entry;
  if (entry.isFile) {
    const found = /** @type {FileSystemFileEntry} */ (entry);
    return { name, file: () => new Promise((...settle) => found.file(...settle)) };
  }
  async function children() {
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    const all = [];
    for (;;) {
      /** @type {FileSystemEntry[]} */
      const batch = await new Promise((...settle) => reader.readEntries(...settle));
      if (!batch.length) return all.map(entryItem);
      all.push(...batch);
    }
  }
  return { name, children };
}

/** @param {File[]} files From a file field, which lists all that is in a folder. @returns {Item[]} */
export function pickedItems(files, depth = 0) {
  const partsOf = (/** @type {File} */ file) => (file.webkitRelativePath || file.name).split("/");
  /** @type {Map<string, File[]>} */
  const byName = new Map();
  for (const file of files) {
    const name = partsOf(file)[depth];
    if (!byName.get(name)?.push(file)) byName.set(name, [file]);
  }
  return [...byName].map(([name, within]) =>
    partsOf(within[0]).length > depth + 1
      ? { name, children: async () => pickedItems(within, depth + 1) }
      : { name, file: async () => within[0] },
  );
}

/** @param {Item[]} items @returns {Promise<Bot>} Throws a TheraError if it cannot be handed in. */
export async function readBot(items) {
  /** @type {BotFile[]} */
  const files = [];
  /** @type {string[]} */
  const leftOut = [];

  /** @param {Item[]} within @param {string} folder Empty, or ending in a slash. */
  async function walk(within, folder) {
    for (const { name, file, children } of within) {
      if (LITTER.has(name) || name.startsWith("._")) continue;
      const path = folder + name;
      if (STRAYS.has(name.toLowerCase()) || path.endsWith("node_modules/.bin")) {
        leftOut.push(path);
      } else if (file) {
        if (files.push({ path, file: await readOrRefuse(path, file) }) > MOST_COUNTED) {
          refuse(`That has far more than the ${MAX_FILES} files that a bot may have.`);
        }
      } else if (children) {
        const below = await readOrRefuse(path, children);
        if (isStrayFolder(below)) leftOut.push(path);
        else await walk(below, `${path}/`);
      }
    }
  }

  const only = items.length === 1 ? items[0] : undefined;
  await walk(only?.children ? await readOrRefuse(only.name, only.children) : items, "");
  const size = files.reduce((sum, { file }) => sum + file.size, 0);
  checkLimits(files, size);
  return { name: only?.name ?? "Your files", files, size, leftOut: leftOut.sort() };
}

/** @param {Item[]} children */
function isStrayFolder(children) {
  const names = children.map(({ name }) => name);
  return names.some((name) => STRAY_MARKS.has(name)) && !names.some((name) => BOT_MARKS.has(name));
}

/** @param {BotFile[]} files @param {number} size */
function checkLimits(files, size) {
  if (!size) refuse(files.length ? "That is empty." : "That has no files to hand in.");
  if (files.length > MAX_FILES) {
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const [top] of files.map(({ path }) => path.split("/"))) {
      counts.set(top, (counts.get(top) ?? 0) + 1);
    }
    const [[folder, count]] = [...counts].sort(([, a], [, b]) => b - a);
    const where = count > 1 ? `: ${folder} has ${count}` : "";
    refuse(`The bot has ${files.length} files, and may have ${MAX_FILES}${where}.`);
  }
  const [{ path, file }] = files.toSorted((a, b) => b.file.size - a.file.size);
  if (files.length === 1 && /\.zip$/i.test(path) && size > MAX_ZIP_BYTES) {
    refuse(`The zip has ${sizeWords(size)}, and may have ${sizeWords(MAX_ZIP_BYTES)}.`);
  }
  if (size > MAX_BYTES) {
    refuse(
      `The bot's files have ${sizeWords(size)}, and may have ${sizeWords(MAX_BYTES)}: the largest is ${path}, with ${sizeWords(file.size)}.`,
    );
  }
}

/**
 * A browser will not read a file that has been saved again since it was chosen.
 * @template T @param {string} path @param {() => Promise<T>} read
 */
export function readOrRefuse(path, read) {
  return read().catch(() =>
    refuse(`Cannot read ${path}, which may have changed since you chose it: choose it again.`),
  );
}

/** @param {string} message @returns {never} */
function refuse(message) {
  throw new TheraError({ code: "invalid_argument", message });
}
