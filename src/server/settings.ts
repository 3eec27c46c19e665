import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { DEFAULT_UPLOAD_LIMITS } from '../intake/upload.js';

const MIB = 2 ** 20;

const whole = (min: number, max = Number.MAX_SAFE_INTEGER) =>
  z.string().regex(/^\d+$/, 'must be a whole number').transform(Number).pipe(z.int().min(min).max(max));

const webUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' })
  .transform((text) => new URL(text))
  .refine((url) => !url.search && !url.hash && !url.username && !url.password, 'must have no query, fragment or user');

const origins = z
  .string()
  .transform((list) => list.split(/[\s,]+/).filter(Boolean))
  .pipe(
    z.array(
      webUrl.refine((url) => url.pathname === '/', 'must be origins, with no path').transform((url) => url.origin),
    ),
  );

interface Setting<Value> {
  schema: z.ZodType<Value>;
  help: string;
  /** Has no flag, since command lines are public; may come from the file that NAME_FILE names. */
  secret?: boolean;
}

const setting = <Value>(schema: z.ZodType<Value>, help: string, secret?: boolean): Setting<Value> => ({
  schema,
  help,
  secret,
});

/** `dataDir` is SKILLDEPOT_DATA_DIR and --data-dir. */
export const SETTINGS = {
  host: setting(z.string().default('127.0.0.1'), 'the address to listen on'),
  port: setting(whole(0, 65535).default(4820), 'the port to listen on'),
  dataDir: setting(z.string().default('./data'), 'the folder that holds skilldepot.db'),
  databaseUrl: setting(
    z
      .string()
      .regex(/^postgres(ql)?:\/\//, 'must start with postgres://')
      .optional(),
    'selects PostgreSQL',
    true,
  ),
  adminToken: setting(
    z
      .string()
      .min(24, 'must be at least 24 characters')
      .regex(/^[!-~]*$/, 'must be ASCII, with no spaces')
      .optional(),
    "the operator's token; without it, one is made at the first start",
    true,
  ),
  publicUrl: setting(
    webUrl.transform((url) => url.href.replace(/\/+$/, '')).optional(),
    'the URL that clients reach this server by',
  ),
  oauth: setting(z.stringbool().default(false), 'turn on the built-in authorization server'),
  allowedOrigins: setting(
    origins.optional(),
    "the web origins that may call, separated by commas; by default the public URL's",
  ),
  rateLimit: setting(whole(1).default(200), 'requests a second for each token or anonymous address'),
  trustProxy: setting(whole(0).default(0), "how many proxies' X-Forwarded-For to believe"),
  logLevel: setting(
    z.enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent']).default('info'),
    'the least level to log',
  ),
  cacheBytes: setting(whole(MIB).default(192 * MIB), 'memory for answers that are ready to send'),
  maxUploadBytes: setting(whole(1).default(DEFAULT_UPLOAD_LIMITS.sentBytes), 'the largest upload, as sent'),
  maxUnpackedBytes: setting(whole(1).default(DEFAULT_UPLOAD_LIMITS.unpackedBytes), 'the largest upload, unpacked'),
  maxUploadEntries: setting(whole(1).default(DEFAULT_UPLOAD_LIMITS.entries), 'the most files and folders in an upload'),
  maxConcurrentUploads: setting(whole(1).default(DEFAULT_UPLOAD_LIMITS.concurrent), 'uploads handled at once'),
  maxRequestBytes: setting(whole(1).default(MIB), 'the largest MCP or JSON request'),
  maxTenantSkills: setting(whole(0).default(20_000), "a tenant's default quota of skills"),
  maxTenantBytes: setting(whole(0).default(10 * 2 ** 30), "a tenant's default quota of stored bytes, history included"),
  maxTenantStreams: setting(whole(0).default(10_000), "a tenant's default quota of open streams"),
};

export type Settings = {
  [Key in keyof typeof SETTINGS]: (typeof SETTINGS)[Key] extends Setting<infer Value> ? Value : never;
};

const words = (key: string): string[] => key.split(/(?=[A-Z])/);

export const variableOf = (key: string): string => `SKILLDEPOT_${words(key).join('_').toUpperCase()}`;

export const flagOf = (key: string): string => `--${words(key).join('-').toLowerCase()}`;

function secretFrom(env: NodeJS.ProcessEnv, variable: string): string | undefined {
  const file = env[`${variable}_FILE`];
  if (!file) return env[variable];
  if (env[variable]) throw new Error(`${variable} and ${variable}_FILE are both set. Keep one.`);
  let secret: string;
  try {
    secret = readFileSync(file, 'utf8').trim();
  } catch (error) {
    throw new Error(`${variable}_FILE: ${(error as Error).message}`);
  }
  if (!secret) throw new Error(`${variable}_FILE: ${file} is empty`);
  return secret;
}

/** Flags win over variables. An empty variable, as compose files leave them, counts as unset. */
export function readSettings(env: NodeJS.ProcessEnv, flags: Record<string, unknown> = {}): Settings {
  const faults: string[] = [];
  const entries = Object.entries<Setting<unknown>>(SETTINGS).map(([key, { schema, secret }]) => {
    const variable = variableOf(key);
    const given = flags[key] ?? (secret ? secretFrom(env, variable) : env[variable]);
    const parsed = schema.safeParse(String(given ?? '').trim() || undefined);
    const name = flags[key] === undefined ? variable : `${flagOf(key)} (${variable})`;
    if (!parsed.success) faults.push(`${name}${secret ? '' : `=${given}`}: ${parsed.error.issues[0]?.message}`);
    return [key, parsed.data];
  });
  if (faults.length > 0) throw new Error(faults.join('\n'));
  return Object.fromEntries(entries);
}
