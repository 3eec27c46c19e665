import { onTestFinished } from 'vitest';
import { inspect, refusalOf } from '../../../src/intake/inspect.js';
import { createSpool } from '../../../src/intake/spool.js';
import { DEFAULT_UPLOAD_LIMITS } from '../../../src/intake/upload.js';
import { PLAIN_OPTIONS } from '../receiving.js';

export const link = (target) => ({ type: 'symlink', target: Buffer.from(target) });

/** `files` maps names to bytes or to other entries; as a list of pairs, its names may repeat or be bytes. */
export function inspectFiles(files, { format = 'tar', ...given } = {}) {
  const spool = createSpool();
  onTestFinished(() => spool.close());
  const entries = (Array.isArray(files) ? files : Object.entries(files)).map(([name, file]) => {
    const { bytes, ...rest } = typeof file === 'string' || Buffer.isBuffer(file) ? { bytes: file } : file;
    const content =
      bytes === undefined ? {} : { type: 'file', executable: false, content: spool.add(Buffer.from(bytes)) };
    return { name: Buffer.from(name), ...content, ...rest };
  });
  const options = { ...PLAIN_OPTIONS, ...given };
  const findings = inspect({ format, entries }, spool, options, DEFAULT_UPLOAD_LIMITS.entries);
  const version = (path) => findings.skills.find((skill) => skill.version.path === path).version;
  const file = (path, name) => version(path).files.find((candidate) => candidate.path === name);
  return {
    ...findings,
    refusal: refusalOf(findings, options),
    version,
    file,
    /** Each skill's path, with its files' paths. */
    served: Object.fromEntries(
      findings.skills.map(({ version }) => [version.path, version.files.map(({ path }) => path)]),
    ),
    told: findings.problems.map(({ severity, code, file, line }) =>
      [severity, code, line ? `${file}:${line}` : file].filter(Boolean).join(' '),
    ),
    text(path, name) {
      const { digest } = file(path, name);
      return spool.read(spool.contents().find((content) => content.digest === digest)).toString();
    },
  };
}
