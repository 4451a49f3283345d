export const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2029; --soft: #5c6675; --line: #dde1e7;
  --accent: #2f5fd8; --good: #17794a; --bad: #bb2d2d; --mono: ui-monospace, Menlo, Consolas, monospace; }
@media (prefers-color-scheme: dark) {
  :root { --page: #101318; --card: #191d25; --ink: #e6e9ee; --soft: #9aa4b4; --line: #2e3542;
    --accent: #86a8ff; --good: #56c991; --bad: #ff8a8a; }
}
* { box-sizing: border-box; }
[hidden], .help:empty { display: none !important; }
body { max-width: 70rem; margin: 0 auto; padding: 1.5rem 1rem; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
header { display: flex; flex-wrap: wrap; align-items: baseline; justify-content: space-between; gap: 0 1rem; }
header p { flex-basis: 100%; margin: .25rem 0 1.25rem; color: var(--soft); }
h1 { margin: 0; font-size: 1.5rem; }
h1 small, h2 span, #status { color: var(--soft); font-size: .85rem; font-weight: 400; }
h2 { display: flex; align-items: baseline; justify-content: space-between; gap: 1rem; margin: 0 0 .75rem; }
h2, summary { font-size: .95rem; font-weight: 600; }
summary, button { cursor: pointer; }
details[open] > summary { margin-bottom: .75rem; }
form details { margin-bottom: .75rem; }
form summary { color: var(--soft); font-size: .85rem; font-weight: 400; }
main { display: grid; grid-template-columns: minmax(0, 22rem) minmax(0, 1fr); gap: 1rem; align-items: start; }
.column { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem; }
.card, #problem { padding: 1rem; border: 1px solid var(--line); border-radius: .6rem; background: var(--card); }
#problem { margin: 0 0 1rem; border-color: var(--bad); color: var(--bad); }
#login { max-width: 22rem; }
label, #kind, fieldset { display: block; margin: 0 0 .75rem; }
label, legend { font-size: .85rem; font-weight: 500; }
fieldset { min-width: 0; padding: .5rem .75rem 0; border: 1px solid var(--line); border-radius: .4rem; }
.help { margin: 0 0 .75rem; color: var(--soft); font-size: .8rem; font-weight: 400; }
label .help { display: block; margin: .2rem 0 0; }
input, select, textarea, button { width: 100%; padding: .45rem .6rem; border: 1px solid var(--line); border-radius: .4rem;
  background: var(--page); color: inherit; font: 400 15px/1.4 system-ui, sans-serif; }
input, select, textarea { display: block; margin-top: .2rem; }
textarea { resize: vertical; field-sizing: content; max-height: 20rem; }
textarea.code { min-height: 6rem; font: 13px/1.4 var(--mono); }
button { font-weight: 600; }
button.primary { border-color: var(--accent); background: var(--accent); color: var(--card); }
button:disabled { opacity: .45; cursor: default; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
pre, dd, dt { margin: 0; font: 13px/1.5 var(--mono); white-space: pre-wrap; }
dl { display: grid; grid-template-columns: fit-content(40%) minmax(0, 1fr); gap: .1rem .9rem; margin: 0; }
dt { color: var(--soft); }
#plot { display: block; width: 100%; height: 110px; }
#plot line { stroke: var(--line); }
#plot text { fill: var(--soft); font-size: 11px; }
#plot rect { fill: var(--soft); }
#plot .gain { fill: var(--good); }
#plot .loss { fill: var(--bad); }
#transcript { max-height: 30rem; margin: 0; padding: 0; overflow-y: auto; list-style: none; }
#transcript li { padding: .6rem 0; border-top: 1px solid var(--line); }
.call { display: flex; align-items: baseline; gap: .6rem; margin-bottom: .3rem; }
.call b, .badge { flex: none; font-size: .8rem; }
.call pre { flex: 1; min-width: 0; color: var(--accent); }
.badge { padding: 0 .5rem; border: 1px solid; border-radius: 1rem; color: var(--soft); }
.badge.gain { color: var(--good); }
.badge.loss, .failure { color: var(--bad); }
@media (max-width: 46rem) {
  main { grid-template-columns: minmax(0, 1fr); }
  .column { display: contents; }
  #reset, details.card { order: 1; }
}
`;
