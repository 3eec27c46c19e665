const SCHEME = 'skill://';

export const SKILL_FILE = 'SKILL.md';

/** Escapes only what RFC 3986 forbids in a path, so a URI reads as the relative link to its file does: `logo@2x.png`. */
export function encodePath(path: string): string {
  return encodeURI(path).replace(/[?#]/g, encodeURIComponent);
}

/** The URI of a file or directory, from its path in the catalog: the skill's path, then the file's. */
export function uriOf(path: string): string {
  return SCHEME + encodePath(path);
}

export function skillUriOf(skillPath: string): string {
  return uriOf(`${skillPath}/${SKILL_FILE}`);
}

/** Undoes any spelling of percent-encoding. A `%` that starts no escape stands for itself. */
export function decodePath(encoded: string): string | undefined {
  // Most paths are plain ASCII with no escape, and every read comes through here.
  if (!/[^ -$&-~]/.test(encoded)) return encoded;
  try {
    return decodeURIComponent(encoded.replace(/%(?![\da-f]{2})/gi, '%25')).normalize('NFC');
  } catch {
    return undefined;
  }
}

export function pathOfUri(uri: string): string | undefined {
  return uri.startsWith(SCHEME) ? decodePath(uri.slice(SCHEME.length)) : undefined;
}
