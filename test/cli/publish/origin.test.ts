import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { originOf, sourceOfRemote } from '../../../src/cli/publish/origin.js';
import { folderOf } from '../../intake/receiving.js';

const env = { PATH: process.env.PATH };

it.each([
  ['https://git.example.com/acme/web.git', 'acme/web'],
  ['https://user:secret@git.example.com:8443/acme/group/web/', 'acme/group/web'],
  ['git@git.example.com:acme/web.git', 'acme/web'],
  ['ssh://git@git.example.com:2222/acme/web.git', 'acme/web'],
  ['/home/me/web', undefined],
  ['file:///home/me/web', undefined],
  ['C:\\work\\web', undefined],
])('takes the remote %s for the source %s', (remote, source) => {
  expect(sourceOfRemote(remote)).toBe(source);
});

it("believes CI's variables first", () => {
  const origin = { source: 'acme/web', commit: 'abc' };
  expect(originOf('.', { GITHUB_REPOSITORY: 'acme/web', GITHUB_SHA: 'abc' })).toEqual(origin);
  expect(originOf('.', { CI_PROJECT_PATH: 'acme/web', CI_COMMIT_SHA: 'abc' })).toEqual(origin);
});

it('asks git otherwise, and marks a commit that the folder differs from', () => {
  const dir = folderOf({ 'skills/a/SKILL.md': '' });
  const skills = join(dir, 'skills');
  const git = (...args: string[]) => execFileSync('git', args, { cwd: dir, env, encoding: 'utf8', stdio: 'pipe' });
  git('init');
  expect(originOf(skills, env)).toEqual({});
  git('remote', 'add', 'origin', 'git@git.example.com:acme/web.git');
  git('add', '.');
  git('-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Start');
  const commit = git('rev-parse', 'HEAD').trim();
  writeFileSync(join(dir, 'elsewhere'), '');
  expect(originOf(skills, env)).toEqual({ source: 'acme/web', commit });
  writeFileSync(join(skills, 'a/new'), '');
  expect(originOf(skills, env).commit).toBe(`${commit}-dirty`);
  expect(originOf(skills, { PATH: '/no-git-here' })).toEqual({});
});
