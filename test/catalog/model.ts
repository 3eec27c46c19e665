import { skillMd } from '../harness.js';

// A tenant as plainly as it can be told: each release is a whole copy of the catalog.

/** Globs, and what they mean. */
export const INCLUDES = [
  { include: null, shows: () => true },
  { include: ['web/*'], shows: (path) => path.startsWith('web/') },
  { include: ['*/a'], shows: (path) => path.endsWith('/a') },
  { include: ['!web/**'], shows: (path) => !path.startsWith('web/') },
];

/** The file that all skills of one edition share. */
export const sharedText = (edition) => `Shared by edition ${edition}.`;

/** Odd editions have a nested skill. */
export function filesOf(path, edition) {
  const name = path.split('/').at(-1);
  const nested = { 'part/SKILL.md': skillMd('part', `Of ${edition}.`), 'part/shared.txt': sharedText(edition) };
  const files = {
    'SKILL.md': skillMd(name, `Edition ${edition}.`),
    'shared.txt': sharedText(edition),
    ...(edition % 2 === 1 && nested),
  };
  return Object.entries(files);
}

const sorted = (skills) => JSON.stringify([...skills].sort());

/** Each operation gives the status that the server must answer with. */
export class Model {
  head = 0;
  releases = new Map([[0, { skills: new Map(), purged: false }]]);
  channels = new Map([['latest', { release: 'latest', ...INCLUDES[0] }]]);
  defaultChannel = 'latest';
  stored = new Set();

  get #newest() {
    return new Map(this.releases.get(this.head).skills);
  }

  shownBy(name) {
    const { release, shows } = this.channels.get(name);
    return [...this.releases.get(release === 'latest' ? this.head : release).skills].filter(([path]) => shows(path));
  }

  #commit(skills) {
    if (sorted(skills) === sorted(this.#newest)) return 200;
    this.releases.set(++this.head, { skills, purged: false });
    this.#store(skills);
    return 201;
  }

  #store(skills) {
    for (const [path, { edition }] of skills) for (const [, text] of filesOf(path, edition)) this.stored.add(text);
  }

  #refusalFor(release) {
    if (!this.releases.has(release)) return 404;
    return this.releases.get(release).purged ? 409 : undefined;
  }

  publish(prefix, editions, prune) {
    const [before, skills] = [this.#newest, this.#newest];
    if (prune) for (const path of before.keys()) if (path.startsWith(`${prefix}/`)) skills.delete(path);
    for (const [name, edition] of editions) {
      const path = `${prefix}/${name}`;
      skills.set(path, { edition, listed: before.get(path)?.listed ?? true });
    }
    return this.#commit(skills);
  }

  /** `fields` of null delete the skill. */
  edit(path, fields) {
    const skills = this.#newest;
    if (!skills.has(path)) return 404;
    if (fields) skills.set(path, { ...skills.get(path), ...fields });
    else skills.delete(path);
    this.#commit(skills);
    return 200;
  }

  rollback(to, path) {
    if (this.#refusalFor(to)) return this.#refusalFor(to);
    const [old, skills] = [this.releases.get(to).skills, this.#newest];
    if (!path) return this.#commit(new Map(old));
    if (old.has(path)) skills.set(path, old.get(path));
    else if (!skills.delete(path)) return 404;
    return this.#commit(skills);
  }

  putChannel(name, release, globs) {
    const before = this.channels.get(name);
    const moved = before?.release !== release || before?.include !== globs.include;
    if (moved && release !== 'latest' && this.#refusalFor(release)) return this.#refusalFor(release);
    this.channels.set(name, { release, ...globs });
    return before ? 200 : 201;
  }

  deleteChannel(name) {
    if (name === this.defaultChannel) return 409;
    return this.channels.delete(name) ? 204 : 404;
  }

  setDefault(name) {
    if (!this.channels.has(name)) return 404;
    this.defaultChannel = name;
    return 200;
  }

  gc(keep) {
    const pinned = [...this.channels.values()].map(({ release }) => release);
    for (const number of [...this.releases.keys()].slice(1, -keep)) {
      if (!pinned.includes(number)) this.releases.delete(number);
    }
    this.stored.clear();
    for (const { skills } of this.releases.values()) this.#store(skills);
    return 200;
  }

  purge(edition) {
    const holds = ([, skill]) => skill.edition === edition;
    const shown = [...this.channels.keys()].flatMap((name) => this.shownBy(name));
    if ([...shown, ...this.#newest].some(holds)) return 409;
    if (!this.stored.delete(sharedText(edition))) return 404;
    for (const release of this.releases.values()) {
      release.purged ||= [...release.skills].some(holds);
      release.skills = new Map([...release.skills].filter((skill) => !holds(skill)));
    }
    return 200;
  }
}
