import { directoryMethods } from './directory.js';
import { handshakeMethods } from './handshake.js';
import type { Method } from './method.js';
import { resourceMethods } from './resources.js';
import { skillMethods } from './skills.js';

/** Every method with a single answer; `subscriptions/listen` is a stream. */
export const METHODS: ReadonlyMap<string, Method> = new Map(
  Object.entries({ ...handshakeMethods, ...skillMethods, ...resourceMethods, ...directoryMethods }),
);
