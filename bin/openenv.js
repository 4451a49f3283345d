#!/usr/bin/env node
// CommonJS, because Node's loader of ES modules is slow to start.
require("../dist/start.cjs").requireModule("./main.js");
