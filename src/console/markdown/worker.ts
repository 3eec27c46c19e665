import { answerCalls } from '../../runtime/thread.js';
import type { LinkBase } from './links.js';
import { toHtml } from './to-html.js';

export type MarkdownCall = { source: string; base: LinkBase } | 'start';

/** A few references to one long link can come to far more than their source. */
const MAX_HTML_LENGTH = 2 * 2 ** 20;

answerCalls<MarkdownCall>(async (call) => {
  const html = call === 'start' ? '' : toHtml(call.source, call.base);
  return html.length > MAX_HTML_LENGTH ? '' : html;
});
