import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { Budget } from '../../../src/intake/inspect/budget.js';
import { skillText } from '../receiving.js';
import { inspectFiles } from './inspecting.js';

test('an upload holds half as many skills as entries', () => {
  expect(() => new Budget(100_000).admitSkills(50_000)).not.toThrow();
  expect(() => new Budget(100_000).admitSkills(50_001)).toThrow('may hold 50,000 skills, and this one has 50,001');
  expect(() => new Budget(200_000).admitSkills(50_001)).not.toThrow();
});

test('frontmatter that would fill the memory refuses the upload', () => {
  const text = `---\nname: a\ndescription: d\nnote: ${'x'.repeat(65_000)}\n---\n`;
  const files = Array.from({ length: 800 }, (_, n) => [`${n}/SKILL.md`, text]);
  expect(() => inspectFiles(files)).toThrow(expect.objectContaining({ code: 'upload-too-complex' }));
});

test('hard links count against the limit on copies', () => {
  const hardLink = { type: 'hardlink', target: Buffer.from('large') };
  const skills = Array.from({ length: 70 }, (_, n) => [
    [`s${n}/SKILL.md`, skillText(`s${n}`)],
    [`s${n}/copy`, hardLink],
  ]);
  const found = inspectFiles([['large', Buffer.alloc(2 ** 24 - 100)], ...skills.flat()]);
  expect(found.skills).toHaveLength(64);
  expect(found.told.filter((line) => line.startsWith('error link-invalid'))).toHaveLength(6);
});

test("a skill's frontmatter does not keep its body in memory", () => {
  const script = `
    import { readSkillFile } from '${new URL('../../../dist/skill/frontmatter/read.js', import.meta.url)}';
    const bytes = Buffer.from('---\\nname: a\\ndescription: Long enough to be a slice.\\n---\\n'.padEnd(500_000));
    const kept = Array.from({ length: 200 }, () => readSkillFile(bytes, { fix: false, folder: 'a' }).frontmatter);
    console.log(kept.filter(Boolean).length);`;
  const flags = ['--max-old-space-size=48', '--input-type=module', '--eval', script];
  expect(execFileSync(process.execPath, flags).toString()).toBe('200\n');
});
