import mime from 'mime';
import type { SkillFile } from './version.js';

/** Source files that the registry lacks, or takes for something else: it calls `.ts` a video. */
const SOURCE_TYPES = new Map([
  ['ts', 'text/x-typescript'],
  ['mts', 'text/x-typescript'],
  ['cts', 'text/x-typescript'],
  ['tsx', 'text/x-typescript'],
  ['cjs', 'text/javascript'],
  ['py', 'text/x-python'],
  ['rb', 'text/x-ruby'],
  ['rs', 'text/x-rust'],
  ['go', 'text/x-go'],
  ['sh', 'text/x-shellscript'],
  ['bash', 'text/x-shellscript'],
  ['zsh', 'text/x-shellscript'],
  ['ps1', 'text/x-powershell'],
]);

const TEXTUAL = /^text\/|[/+](?:json5?|xml|yaml|toml|sql)$/;

/** Formats that stay binary even where their bytes happen to be valid UTF-8. */
const BINARY = /^(?:image|audio|video|font)\/|^application\/(?:pdf|zip|gzip|wasm|x-tar|octet-stream)$/;

/** A file's MIME type and whether it is sent as text, from its name and whether its bytes are valid UTF-8. */
export function mediaTypeOf(path: string, utf8: boolean): Pick<SkillFile, 'mimeType' | 'text'> {
  const extension = /[^/]\.([a-z\d]{1,16})$/i.exec(path)?.[1]?.toLowerCase() ?? '';
  const known = (utf8 && SOURCE_TYPES.get(extension)) || mime.getType(extension);
  if (!utf8) return { mimeType: known ?? 'application/octet-stream', text: false };
  if (known && TEXTUAL.test(known)) return { mimeType: known, text: true };
  if (known && BINARY.test(known)) return { mimeType: known, text: false };
  return { mimeType: 'text/plain', text: true };
}
