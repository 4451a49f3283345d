import type { Reply } from "../server/http.js";

export const pageReply = (): Reply => ({
  status: 200,
  headers: { "content-type": "text/html; charset=utf-8" },
  body: '<!doctype html><title>OpenEnv</title><a href="/schema">Schema</a>',
});
