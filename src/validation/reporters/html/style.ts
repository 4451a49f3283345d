export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --well: #f1f3f5; --line: #d9dde3; --text: #1c2128; --muted: #59636e;
  --pass: #1a7f37; --warn: #8a5a00; --fail: #c9232d; --link: #0a5cc2;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0e1116; --card: #161b22; --well: #20262e; --line: #323a45; --text: #e4eaf0; --muted: #9aa5b1;
    --pass: #4ac26b; --warn: #e0ad3a; --fail: #ff7b72; --link: #6cb6ff;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 66rem; margin: 0 auto; padding: 2rem 1rem 4rem; overflow-wrap: anywhere; }
article + article, nav + article { margin-top: 3rem; }
h1 { display: flex; gap: .75rem; align-items: center; margin: 0 0 .25rem; font-size: 1.6rem; }
h2 { margin: 1.75rem 0 .5rem; font-size: 1.05rem; }
p { margin: .35rem 0; }
a { color: var(--link); }
code, pre { font: 13px/1.45 ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; }
p code, li code { padding: .1em .3em; border-radius: 4px; background: var(--well); }
pre { margin: .35rem 0; padding: .5rem .75rem; border-radius: 6px; background: var(--well); overflow-x: auto; }
mark { background: none; color: var(--tone); font-weight: 700; text-decoration: underline wavy; text-underline-offset: 3px; }
.pass, .oracle { --tone: var(--pass); }
.warn, .canary { --tone: var(--warn); }
.fail { --tone: var(--fail); }
.skip, .floor { --tone: var(--muted); }
.muted, footer { color: var(--muted); }
footer { margin-top: 2rem; font-size: 13px; }
.badge {
  flex: none; min-width: 3.6em; padding: .1em .5em; border: 1.5px solid; border-radius: 1em;
  color: var(--tone); font-size: 11px; font-weight: 700; letter-spacing: .04em; text-align: center; white-space: nowrap;
}
h1 .badge { padding: .15em .8em; border-color: var(--tone); background: var(--tone); color: var(--card); font-size: 15px; }
.card { border: 1px solid var(--line); border-radius: 8px; background: var(--card); }
.card > details + details { border-top: 1px solid var(--line); }
ol.card { margin: 0; padding: .6rem 1rem .6rem 2.2rem; }
.card > details > summary { display: flex; flex-wrap: wrap; gap: .2rem .75rem; align-items: baseline; padding: .5rem .9rem; }
summary { cursor: pointer; }
.card > details > summary::before { content: "▸"; color: var(--muted); }
.card > details[open] > summary::before { content: "▾"; }
summary code { font-weight: 600; }
summary .gist { flex: 1 1 10rem; min-width: 0; overflow: hidden; color: var(--muted); text-overflow: ellipsis; white-space: nowrap; }
details[open] > summary .gist.repeated { visibility: hidden; }
.time { margin-left: auto; color: var(--muted); font-size: 13px; font-variant-numeric: tabular-nums; }
.body { padding: 0 .9rem .75rem 2.1rem; }
.finding { margin: .25rem 0 .75rem; padding-left: .75rem; border-left: 3px solid var(--tone); }
.fix b { color: var(--pass); }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .35rem .6rem; text-align: left; vertical-align: top; }
th { color: var(--muted); font-size: 13px; white-space: nowrap; }
tbody tr { border-top: 1px solid var(--line); }
td.short { width: 1%; white-space: nowrap; font-variant-numeric: tabular-nums; }
td.data { min-width: 12rem; }
td code { white-space: pre-wrap; }
figure { margin: 0; padding: .75rem; }
figcaption { font-size: 13px; }
svg { display: block; width: 100%; min-width: 40rem; }
svg text { fill: var(--text); font-size: 13px; }
svg text.muted { fill: var(--muted); }
svg text.role { fill: var(--tone); font-weight: 600; }
svg line { stroke: var(--line); }
svg line.mean { stroke: var(--tone); stroke-width: 2.5; }
svg line.limit { stroke: var(--muted); stroke-dasharray: 4 4; }
svg circle { fill: var(--tone); fill-opacity: .45; }
`;
