/** What skills hold: Markdown, source, diffs and file trees. */
export const CONTENT = `
.markdown { padding: 1.5rem 1.75rem; line-height: 1.65; }
.markdown :is(p, ul, ol, pre, blockquote, .scroll) { margin: 0 0 0.9rem; }
.markdown :is(h2, h3, h4, h5, h6) { margin: 1.6rem 0 0.6rem; font-size: 0.9375rem; line-height: 1.35; scroll-margin-top: 1rem; }
.markdown h2 { font-size: 1.375rem; letter-spacing: -0.015em; }
.markdown h3 { padding-bottom: 0.35rem; border-bottom: 1px solid var(--line); font-size: 1.125rem; }
.markdown h4 { font-size: 1rem; }
.markdown > :first-child { margin-top: 0; }
.markdown > :last-child, .markdown li > :is(ul, ol), .markdown blockquote > :last-child { margin-bottom: 0; }
.markdown :is(ul, ol) { padding-left: 1.6rem; }
.markdown ul { list-style: disc; }
.markdown li + li { margin-top: 0.2rem; }
.markdown a:not([href]) { color: inherit; }
.markdown code { padding: 0.12em 0.35em; border-radius: 5px; background: var(--sunken); font-size: 0.87em; }
.markdown pre { padding: 0.8rem 1rem; border-radius: 8px; background: var(--sunken); overflow-x: auto; line-height: 1.5; }
.markdown pre code { padding: 0; font-size: 0.8125rem; }
.markdown blockquote { padding-left: 1rem; border-left: 3px solid var(--line-strong); color: var(--muted); }
.markdown hr { margin: 1.5rem 0; border: 0; border-top: 1px solid var(--line); }
.markdown img { max-width: 100%; }
.markdown .scroll { overflow-x: auto; }
.markdown table { border-collapse: collapse; font-size: 0.875rem; overflow-wrap: normal; }
.markdown :is(th, td) { min-width: 5rem; padding: 0.4rem 0.75rem; border: 1px solid var(--line); text-align: left; vertical-align: top; }
.markdown th { background: var(--sunken); }
.markdown .align-center { text-align: center; }
.markdown .align-right { text-align: right; }
.remote-image { padding: 0.1rem 0.45rem; border: 1px dashed var(--line-strong); border-radius: 5px; color: var(--muted); font-size: 0.8125rem; }
.picture { display: block; max-width: calc(100% - 2rem); margin: 1.5rem auto; }

.lines { padding: 0.5rem 0; font: 0.8125rem/1.6 var(--mono); tab-size: 4; }
.lines > div { display: flex; min-height: 1.6em; }
.lines > div > * { flex: 1; order: 2; min-width: 0; padding: 0 1rem; text-decoration: none; white-space: pre-wrap; }
.lines > div::after, .diff > div::before { flex: none; width: 2.9rem; color: var(--muted); text-align: right; white-space: nowrap; }
.lines > div::after { content: attr(data-after); }
.lines mark { margin: 0 1px; padding: 0 0.25em; border-radius: 3px; background: var(--warn); color: var(--surface); font-size: 0.6875rem; }
.diff { padding: 0; }
.diff > div::before { content: attr(data-before); }
.diff > div > * { position: relative; padding-left: 2rem; }
.diff :is(ins, del)::before { position: absolute; left: 0.85rem; }
.diff ins::before { content: "+"; color: var(--good); }
.diff del::before { content: "−"; color: var(--bad); }
.diff .added { background: var(--good-soft); }
.diff .removed { background: var(--bad-soft); }
.diff .hunk { padding: 0.15rem 0; color: var(--muted); font-size: 0.75rem; }
.file-diff + .file-diff { border-top: 1px solid var(--line); }
.file-diff > summary { padding: 0.45rem 1.1rem; background: var(--sunken); outline-offset: -2px; font-size: 0.8125rem; }
.file-diff > summary > * { margin: 0 0.25rem; }
.cut { padding: 0.7rem 1.1rem; color: var(--muted); font-size: 0.875rem; }
.lines + .cut { background: var(--warn-soft); color: var(--warn); }
.cut a { color: inherit; font-weight: 600; }

.tree { max-height: 28rem; padding: 0.4rem; overflow-y: auto; font-size: 0.8125rem; }
.tree ul ul { margin-left: 0.95rem; padding-left: 0.3rem; border-left: 1px solid var(--line); }
.tree :is(a, summary) { display: flex; align-items: center; gap: 0.45rem; padding: 0.3rem 0.55rem; border-radius: 6px; color: var(--text); text-decoration: none; }
.tree :is(a, summary):hover { background: var(--sunken); }
.tree a[aria-current] { background: var(--accent-soft); font-weight: 600; }
.tree .icon { width: 0.95rem; height: 0.95rem; color: var(--muted); }
.tree .meta { margin-left: auto; font-size: 0.75rem; white-space: nowrap; }

@media (max-width: 48rem) {
  .markdown { padding: 1.1rem; }
  .lines { font-size: 0.75rem; }
  .lines > div::after { width: 2.2rem; }
  .diff > div::before { display: none; }
  .diff > div > * { padding: 0 0.5rem 0 1.5rem; }
  .diff :is(ins, del)::before { left: 0.55rem; }
}
`;
