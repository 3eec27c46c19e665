import { counted, type Note, warning } from '../../skill/note.js';
import { formatSize } from '../size.js';
import type { Candidate } from './discovery.js';
import { type Item, sizeOf } from './listing.js';

// None of these is in a specification: docs/problems.md says which host sets each.
const SKILLS_A_SERVER = 100;
const SKILL_FILE_BYTES = 256 * 2 ** 10;
const OTHER_FILE_BYTES = 10 * 2 ** 20;
const IGNORED_FIELDS = ['allowed-tools', 'hooks', 'model'];

export function checkFileSize(item: Item, isSkillFile: boolean): Note | undefined {
  const limit = isSkillFile ? SKILL_FILE_BYTES : OTHER_FILE_BYTES;
  if (item.entry.type !== 'file' || sizeOf(item) <= limit) return undefined;
  const kind = isSkillFile ? 'SKILL.md' : 'file';
  const message = `Some hosts load no ${kind} over ${formatSize(limit)}, and this one takes ${formatSize(sizeOf(item))}.`;
  return warning('file-large', `${message} Split it.`);
}

/** What is said once for a whole upload. */
export function checkCatalog(served: Candidate[]): Note[] {
  const notes: Note[] = [];
  if (served.length > SKILLS_A_SERVER) {
    const cause = `The upload has ${counted(served.length, 'skill')}, and some hosts load only ${SKILLS_A_SERVER} from a server.`;
    notes.push(warning('many-skills', `${cause} Give those hosts a channel that includes fewer.`));
  }
  const sets = ({ frontmatter }: Candidate, field: string) => frontmatter?.[field] !== undefined;
  const users = served.filter((skill) => IGNORED_FIELDS.some((field) => sets(skill, field)));
  const [first] = users;
  if (first) {
    const fields = IGNORED_FIELDS.filter((field) => users.some((skill) => sets(skill, field))).join(', ');
    const cause = `Over MCP, some hosts ignore ${fields} (set by ${counted(users.length, 'skill')}).`;
    const message = `${cause} Where that matters, install with skilldepot sync.`;
    notes.push(warning('fields-ignored', message, { file: first.skillFile.path }));
  }
  return notes;
}
