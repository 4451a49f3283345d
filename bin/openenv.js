#!/usr/bin/env node
// CommonJS, because starting Node's loader of ES modules takes as long as all of `--help`.
require("../dist/start.cjs").requireModule("./main.js");
