import { execFileSync } from 'node:child_process';
import { symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { payloadOf } from '../../../src/cli/publish/payload.js';
import { createSpool } from '../../../src/intake/spool.js';
import { readFolder } from '../../../src/intake/unpack/folder.js';
import { folderOf } from '../receiving.js';
import { summarize, unpack } from './unpacking.js';

async function read(dir: string) {
  const spool = createSpool();
  try {
    const unpacked = await readFolder(dir, spool);
    const files = summarize(unpacked, spool);
    return { files, names: Object.keys(files), problems: unpacked.problems };
  } finally {
    spool.close();
  }
}

describe('a folder', () => {
  it('gives the files in skills, and nothing else of a repository', async () => {
    const dir = folderOf({
      'src/secret.ts': '',
      '.claude/skills/a/SKILL.md': 'a',
      '.claude/skills/a/bin/run': { content: 'sh', executable: true },
      '.claude/skills/a/node_modules/x/SKILL.md': '',
      'b/skill.md': 'b',
    });
    expect((await read(dir)).files).toEqual({
      '.claude/skills/a/SKILL.md': 'a',
      '.claude/skills/a/bin/run': 'sh*',
      'b/skill.md': 'b',
    });
  });

  it('tells of a skill behind a link that it does not follow', async () => {
    const top = folderOf({ 'out/SKILL.md': '', 'in/a/SKILL.md': '', 'in/node_modules/x/SKILL.md': '' });
    const links = { away: '../out', packaged: 'node_modules/x', alias: 'a', other: '..' };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(top, 'in', name));
    expect((await read(join(top, 'in'))).problems).toMatchObject([
      { code: 'skill-ignored', file: 'away' },
      { code: 'skill-ignored', file: 'packaged' },
    ]);
  });

  it('records links without reading through them, and brings what they lead to inside it', async () => {
    const top = folderOf({ secret: 'x', 'in/a/SKILL.md': '', 'in/shared/one': '1', 'in/two': '2', 'in/three': '3' });
    const link = (target: string, path: string) => symlinkSync(target, join(top, 'in', path));
    link('../shared', 'a/docs');
    link(join(top, 'in/two'), 'shared/absolute');
    link('../../secret', 'a/out');
    link('../..', 'a/out-folder');
    link('loop', 'a/loop');
    link('three', 'in-no-skill');
    expect((await read(join(top, 'in'))).files).toEqual({
      'a/SKILL.md': '',
      'a/docs': 'symlink ../shared',
      'a/loop': 'symlink loop',
      'a/out': 'symlink ../../secret',
      'a/out-folder': 'symlink ../..',
      'in-no-skill': 'symlink three',
      'shared/absolute': 'symlink ../two',
      'shared/one': '1',
      two: '2',
    });
  });

  it.runIf(process.platform === 'linux')('reaches the server just as `check` sees it, faults and all', async () => {
    const dir = folderOf({
      'SKILL.md': 'x',
      large: '',
      [`資料/${'n'.repeat(120)}`]: { content: '', executable: true },
    });
    truncateSync(join(dir, 'large'), 2 ** 24 + 5);
    execFileSync('mkfifo', [join(dir, 'pipe')]);
    symlinkSync(`資料/${'n'.repeat(120)}`, join(dir, 'link'));
    writeFileSync(Buffer.concat([Buffer.from(join(dir, 'caf')), Buffer.from([0xe9])]), 'latin');
    const { files } = await read(dir);
    expect(files).toMatchObject({ large: `oversized ${2 ** 24 + 5}`, pipe: 'device', 'caf\ufffd': 'latin' });
    const { body } = await payloadOf(dir);
    expect((await unpack(Buffer.from(await body.arrayBuffer()))).files).toEqual(files);
  });
});

describe('ignore files', () => {
  it('hide what git hides', async () => {
    const dir = folderOf({
      '.gitignore': '\ufeff*.log\r\n/top.txt\r\nbuild/\r\n\\[x]/\r\n!keep.log\r\ndocs/**/draft*  \r\nodd*/',
      'a/.gitignore': '!build/\n!odd*/\n!again.log\nlocal',
      ...Object.fromEntries(
        [
          ...[
            'SKILL.md',
            'x.log',
            'X.LOG',
            'keep.log',
            'top.txt',
            'local',
            'build/x',
            'build/keep.log',
            '[x]/y',
            '...',
          ],
          ...[
            'a/top.txt',
            'a/local',
            'a/again.log',
            'a/build/x',
            'a/build/x.log',
            'a/odd[1]*/x',
            'a/odd (2) /x',
            'b/build',
          ],
          ...['docs/1/2/draft.md', 'docs/final.md', '資料/x.log', '資料/x'],
        ].map((path) => [path, '']),
      ),
    });
    const git = (...args: string[]) => execFileSync('git', args, { cwd: dir, encoding: 'utf8', stdio: 'pipe' });
    git('init');
    const kept = git('ls-files', '-z', '--others', '--exclude-per-directory=.gitignore').split('\0').filter(Boolean);
    expect(kept).toContain('a/build/x');
    expect((await read(dir)).names.sort()).toEqual(kept.sort());
  });

  it('give .skillignore the last word', async () => {
    const dir = folderOf({
      '.gitignore': 'dist',
      '.skillignore': '!dist\ntests\n.*',
      'SKILL.md': '',
      'dist/x': '',
      'tests/x': '',
    });
    expect((await read(dir)).names).toEqual(['SKILL.md', 'dist/x']);
  });

  it('hold from the top of the repository down, but never hide the folder that was asked for', async () => {
    const files = { 'out/skills/a/SKILL.md': '', 'out/skills/a/.env': '', '.gitignore': 'out/\n.env' };
    expect((await read(join(folderOf({ ...files, '.git/HEAD': '' }), 'out/skills'))).names).toEqual(['a/SKILL.md']);
  });

  it('never hide a skill silently', async () => {
    const dir = folderOf({
      '.gitignore': 'drafts/',
      'drafts/deep/a/SKILL.md': '',
      'b/.skillignore': '*.md',
      'b/SKILL.md': '',
    });
    expect(await read(dir)).toMatchObject({
      names: [],
      problems: [
        { code: 'skill-ignored', file: 'b/SKILL.md', message: expect.stringMatching(/^b\/\.skillignore hides/) },
        { severity: 'warning', file: 'drafts/deep/a/SKILL.md', message: expect.stringMatching(/^\.gitignore hides/) },
      ],
    });
  });
});
