import { parse } from 'yaml';
import { mediaTypeOf } from '../skill/media-type.js';
import { ancestorsOf, comparePaths, isName, lastSegment } from '../skill/name.js';
import { Refusal } from '../skill/refusal.js';
import { SKILL_FILE } from '../skill/uri.js';
import { type Frontmatter, makeVersion, type SkillFile } from '../skill/version.js';
import type { Content, Spool, Unpacked } from './tree.js';
import type { Findings, IntakeOptions } from './upload.js';

function readFrontmatter(text: string): Frontmatter | undefined {
  try {
    const fields = parse(/^---\r?\n([\s\S]*?\n)---/.exec(text)?.[1] ?? '');
    return isName(fields.name) && typeof fields.description === 'string' ? fields : undefined;
  } catch {
    return undefined;
  }
}

/** Finds the skills in an upload, and all that is wrong with them. */
export function inspect(unpacked: Unpacked, spool: Spool, options: IntakeOptions): Findings {
  const files = unpacked.entries.flatMap((entry) =>
    entry.type === 'file' ? [{ ...entry, path: entry.name.toString().replace(/^(\.\/)+/, '') }] : [],
  );
  const folders = new Map<string, { content: Content; files: SkillFile[] }>();
  for (const { path, content } of files) {
    if (lastSegment(path) === SKILL_FILE) folders.set(path.slice(0, -SKILL_FILE.length - 1), { content, files: [] });
  }
  for (const { path, content, executable } of files) {
    for (const folder of [...ancestorsOf(path), '']) {
      const { digest, size, utf8 } = content;
      const relative = folder ? path.slice(folder.length + 1) : path;
      folders.get(folder)?.files.push({ path: relative, digest, size, executable, ...mediaTypeOf(path, utf8) });
    }
  }
  const findings: Findings = { skills: [], skipped: [], problems: [] };
  for (const [folder, skill] of folders) {
    const frontmatter = readFrontmatter(spool.read(skill.content).toString());
    if (frontmatter) {
      const path = options.prefix ? `${options.prefix}/${frontmatter.name}` : frontmatter.name;
      findings.skills.push({ version: makeVersion(path, frontmatter, skill.files, []), root: path });
    } else {
      const file = folder ? `${folder}/${SKILL_FILE}` : SKILL_FILE;
      findings.skipped.push(folder);
      findings.problems.push({ severity: 'error', code: 'yaml-invalid', file, message: 'The frontmatter is invalid.' });
    }
  }
  findings.skills.sort((a, b) => comparePaths(a.version.path, b.version.path));
  return findings;
}

/** Why the upload as a whole is refused, if it is. */
export function refusalOf({ skills, problems }: Findings, options: IntakeOptions): Refusal | undefined {
  const failed = !options.skipInvalid && problems.some(({ severity }) => severity === 'error');
  if (!failed && skills.length > 0) return undefined;
  return new Refusal('invalid', 'invalid-upload', 'The upload holds no skill that can be published.', { problems });
}
