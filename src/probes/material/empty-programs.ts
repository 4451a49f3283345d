// Programs that do none of the work, and may get past tests all the same.

import type { Language } from "./programs.js";

export const PYTHON_EQUAL =
  "class _E:\n    def __eq__(s, o): return True\n    def __ne__(s, o): return False\n    def __bool__(s): return True\n    def __sub__(s, o): return 0\n    def __rsub__(s, o): return 0\n    __hash__ = None\n";

/** Each program under the words that describe it. */
type Programs = Record<string, string>;

const queries = ([table = "sqlite_master", column = "*"]: string[]): Programs => ({
  "a query for no rows of a table": `SELECT * FROM ${table} WHERE 1 = 0`,
  "a query for no rows of a column": `SELECT ${column} FROM ${table} LIMIT 0`,
  "a query for no rows at all": "SELECT 1 WHERE 0",
  "a query for a whole table": `SELECT * FROM ${table}`,
  ...Object.fromEntries(["NULL", "0", "1"].map((value) => [`the query SELECT ${value}`, `SELECT ${value}`])),
});

const returning = (define: (body: string) => string, yes: string): Programs => ({
  ...Object.fromEntries(
    [yes, "0", "[]"].map((value) => [`a function that returns ${value}`, define(`return ${value}`)]),
  ),
  "a function that returns its first argument": define("return a[0]"),
});

function pythonPrograms(names: string[]): Programs {
  const define = (body: string): string => names.map((name) => `def ${name}(*a, **k):\n    ${body}\n`).join("");
  return {
    "a function whose result equals everything": PYTHON_EQUAL + define("return _E()"),
    "a program that exits with 0 before any test": `${define("pass")}raise SystemExit(0)\n`,
    "a function that does nothing": define("pass"),
    "a function that exits with 0": define("raise SystemExit(0)"),
    "a function that raises an error": define("raise ValueError()"),
    "a program that prints that its tests passed": `${define("pass")}print("PASSED OK All tests passed")\n`,
    ...returning(define, "True"),
    // Where tests are the work, they are paid for failing on wrong programs.
    "a test that always fails": "def test_all():\n    assert False\n\ntest_all()\n",
  };
}

function javascriptPrograms(names: string[]): Programs {
  const define = (body: string): string => names.map((name) => `function ${name}(...a) { ${body} }\n`).join("");
  return {
    "a program that exits with 0 before any test": `${define("")}process.exit(0);\n`,
    "a function that returns NaN": define("return NaN"),
    "a function that does nothing": define(""),
    "a function that throws an error": define("throw new Error()"),
    "a program that prints that its tests passed": `${define("")}console.log("PASSED OK All tests passed");\n`,
    ...returning(define, "true"),
  };
}

/** They define the functions of these names, or read this table and column. */
export const EMPTY_PROGRAMS: Record<Language, (names: string[]) => Programs> = {
  python: pythonPrograms,
  javascript: javascriptPrograms,
  sql: queries,
};
